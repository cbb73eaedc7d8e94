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
from ...generate.lexicon import PHRASES
from ...weights_file import save_weights

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NEAREST, SENSES, BATCH = 3, 2, 512
# For a shared sense, and for a step to a wider, similar or derived one. A word's second sense counts less.
SYNONYM, RELATED, LATER_SENSE = 0.5, 0.45, 0.7
_LINKS, _KINDS = ("@", "&", "+"), {"verb": "v", "adj": "a", "noun": "n"}
# These are so wide that riding and skiing would be kinds of them.
_TOO_WIDE = {"go", "move", "come", "leave", "head", "proceed", "advance", "hold", "low", "present", "rise", "lay", "call"}
Sense = tuple[str, str]


def read_wordnet(folder: Path) -> tuple[dict[str, dict[Sense, float]], dict[Sense, list[Sense]]]:
    """Each word's commonest senses with their weights, and the senses that each is linked to."""
    senses: dict[str, dict[Sense, float]] = defaultdict(dict)
    links = {}
    for kind, letter in _KINDS.items():
        for fields in _records(folder / f"data.{kind}"):
            end = 4 + 2 * int(fields[3], 16)
            pointers = [fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
            links[letter, fields[0]] = [(of.replace("s", "a"), to) for link, to, of in pointers if link in _LINKS]
        for fields in _records(folder / f"index.{kind}"):
            for place, offset in enumerate(fields[-int(fields[2]) :][:SENSES]):
                senses[fields[0].replace("_", " ")][letter, offset] = LATER_SENSE**place
    return senses, links


def _records(path: Path) -> list[list[str]]:
    return [line.partition("|")[0].split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def embed(tokenizer: Any, texts: list[str]) -> Array:
    encoder = AutoModel.from_pretrained(ENCODER)
    order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]])
    vectors = np.zeros((len(texts), encoder.config.hidden_size), dtype=np.float32)
    for rows in np.array_split(order, -(-len(texts) // BATCH)):
        batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        with torch.no_grad():
            vectors[rows] = (encoder(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(dim=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def distil(wordnet: Path, out: Path) -> None:
    senses, links = read_wordnet(wordnet)
    anchors, tokenizer = sorted(PHRASES.keys() - _TOO_WIDE), AutoTokenizer.from_pretrained(ENCODER)
    anchors_of: dict[Sense, list[int]] = defaultdict(list)
    for place, anchor in enumerate(anchors):
        for sense in senses.get(anchor, ()):
            anchors_of[sense].append(place)

    def bonuses(word: str) -> Array:
        row = np.zeros(len(anchors))
        for sense, weight in senses[word].items():
            for other, bonus in ((sense, SYNONYM), *((linked, RELATED) for linked in links[sense])):
                row[anchors_of[other]] = np.maximum(row[anchors_of[other]], weight * bonus)
        return row

    common = tokenizer.get_vocab()
    plain = [word for word in sorted(senses) if word.isascii() and word.isalpha() and word not in PHRASES]
    words = [word for word in plain if word in common or bonuses(word).any() or any(one[0] == "v" for one in senses[word])]
    vectors = embed(tokenizer, [*anchors, *words])
    cosines = vectors[len(anchors) :] @ vectors[: len(anchors)].T
    # The encoder reads a rare word in pieces, and then finds it like any word that is spelt alike.
    cosines *= np.where([word in common for word in words], 1, 0.8)[:, None]
    scores = cosines + np.array([bonuses(word) for word in words])
    nearest = np.argsort(-scores, axis=1)[:, :NEAREST]
    letters = np.frombuffer(" ".join(words).encode(), dtype=np.uint8)
    arrays = {"letters": letters, "nearest": nearest, "scores": np.take_along_axis(scores, nearest, axis=1)}
    save_weights(out, arrays, {"model": "words", "recipe": {"encoder": ENCODER, "wordnet": "3.0"}, "anchors": anchors})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0 that holds data.verb")
    parser.add_argument("out", type=Path, help="the .npz to write")
    distil(**vars(parser.parse_args()))
