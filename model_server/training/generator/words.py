"""Distil the table that takes a word to the nearest in the lexicon, so that prompts need no text encoder.

A score is the cosine of the two words under all-MiniLM-L6-v2, plus a bonus where WordNet links them.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ...arrays import Array
from ...generate.concepts import CONCEPTS, MANNERS
from ...generate.lexicon import PHRASES
from ...weights_file import save_weights

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NEAREST, SENSES, BATCH = 3, 2, 512
# For a shared sense, and for a step to a wider, similar or derived one. Each later sense of a word counts less.
SYNONYM, RELATED, LATER_SENSE = 0.6, 0.55, 0.8
# How far the cosine is trusted. The encoder reads a rare word in pieces, and finds it like any that is spelt alike.
COMMON_WORD, RARE_WORD = 0.9, 0.75
NEARLY_AS_FIT, FIRST_SENSE_LEAD = 0.04, 0.02
_LINKS, _KINDS = ("@", "&", "+"), {"verb": "v", "adj": "a", "noun": "n"}
# These are so wide that riding and skiing would be kinds of them.
_TOO_WIDE = {
    "go",
    "move",
    "come",
    "leave",
    "head",
    "proceed",
    "advance",
    "hold",
    "low",
    "present",
    "rise",
    "lay",
    "call",
    "lift",
}
Sense = tuple[str, str]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.senses: dict[str, dict[Sense, int]] = defaultdict(dict)  # with each one's rank among its kind
        self.links: dict[Sense, list[Sense]] = {}
        self.glosses: dict[Sense, str] = {}
        for kind, letter in _KINDS.items():
            for fields, gloss in _records(folder / f"data.{kind}"):
                sense, end = (letter, fields[0]), 4 + 2 * int(fields[3], 16)
                pointers = [fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
                self.links[sense] = [(of.replace("s", "a"), to) for link, to, of in pointers if link in _LINKS]
                self.glosses[sense] = gloss.partition(";")[0].strip()
            for fields, _ in _records(folder / f"index.{kind}"):
                for rank, offset in enumerate(fields[-int(fields[2]) :]):
                    self.senses[fields[0].replace("_", " ")][letter, offset] = rank


def _records(path: Path) -> list[tuple[list[str], str]]:
    lines = (line.partition("|") for line in path.read_text().splitlines() if not line.startswith(" "))
    return [(fields.split(), gloss) for fields, _, gloss in lines]


def embed(tokenizer: Any, texts: list[str]) -> Array:
    encoder = AutoModel.from_pretrained(ENCODER)
    order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]])
    vectors = np.zeros((len(texts), encoder.config.hidden_size), dtype=np.float32)
    for rows in np.array_split(order, -(-len(texts) // BATCH)):
        batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        with torch.no_grad():
            vectors[rows] = (encoder(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(dim=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def meant_senses(wordnet: WordNet, tokenizer: Any, anchors: list[str]) -> dict[Sense, list[int]]:
    """The anchors that have each sense. An anchor has its commonest, and those whose glosses fit its concept."""
    pairs = [(place, sense, rank) for place, word in enumerate(anchors) for sense, rank in wordnet.senses[word].items()]
    pairs = [pair for pair in pairs if pair[2] < 3 * SENSES]
    alike = [", ".join(other for other in PHRASES if PHRASES[other] == PHRASES[word]) for word in anchors]
    contexts = embed(tokenizer, [f"how a person moves their body: {words}" for words in alike])
    places, _, ranks = zip(*pairs, strict=True)
    fits = (embed(tokenizer, [wordnet.glosses[sense] for _, sense, _ in pairs]) * contexts[list(places)]).sum(axis=1)
    fits -= FIRST_SENSE_LEAD * np.array(ranks)
    best: dict[tuple[int, str], float] = defaultdict(lambda: -1.0)
    for (place, sense, _), fit in zip(pairs, fits, strict=True):
        best[place, sense[0]] = max(best[place, sense[0]], fit)
    meant = defaultdict(list)
    for (place, sense, rank), fit in zip(pairs, fits, strict=True):
        # A manner is an adjective and an action a verb, if the word can be one.
        kinds = "anv" if PHRASES[anchors[place]] <= set(MANNERS) else "vna"
        kind = next(kind for kind in kinds if (place, kind) in best)
        if sense[0] == kind and (rank < 1 + (anchors[place] in CONCEPTS) or fit > best[place, kind] - NEARLY_AS_FIT):
            meant[sense].append(place)
    return meant


def distil(folder: Path, out: Path) -> None:
    wordnet, anchors, tokenizer = (
        WordNet(folder),
        sorted(PHRASES.keys() - _TOO_WIDE),
        AutoTokenizer.from_pretrained(ENCODER),
    )
    meant = meant_senses(wordnet, tokenizer, anchors)

    def bonuses(word: str) -> Array:
        row = np.zeros(len(anchors))
        for sense, rank in wordnet.senses[word].items():
            for other, bonus in ((sense, SYNONYM), *((linked, RELATED) for linked in wordnet.links[sense])):
                if rank < SENSES and other in meant:
                    row[meant[other]] = np.maximum(row[meant[other]], LATER_SENSE**rank * bonus)
        return row

    common, senses = tokenizer.get_vocab(), wordnet.senses
    plain = [word for word in sorted(senses) if word.isascii() and word.isalpha() and word not in PHRASES]
    words = [
        word for word in plain if word in common or bonuses(word).any() or any(one[0] == "v" for one in senses[word])
    ]
    vectors = embed(tokenizer, [*anchors, *words])
    trust = np.where([word in common for word in words], COMMON_WORD, RARE_WORD)[:, None]
    scores = trust * vectors[len(anchors) :] @ vectors[: len(anchors)].T + np.array([bonuses(word) for word in words])
    nearest = np.argsort(-scores, axis=1)[:, :NEAREST]
    letters = np.frombuffer(" ".join(words).encode(), dtype=np.uint8)
    arrays = {"letters": letters, "nearest": nearest, "scores": np.take_along_axis(scores, nearest, axis=1)}
    save_weights(out, arrays, {"model": "words", "recipe": {"encoder": ENCODER, "wordnet": "3.0"}, "anchors": anchors})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of WordNet 3.0 that holds data.verb")
    parser.add_argument("out", type=Path, help="the .npz to write")
    distil(**vars(parser.parse_args()))
