"""Labels LibriSpeech with phone times by forced alignment: the first step of the viseme model's recipe.

    python -m model_server.training.align_speech LIBRISPEECH_FOLDER LABEL_FOLDER [--part 0 --parts 2]

Needs pocketsphinx 5.1.1 and soundfile. It can be stopped and run again, and takes the speakers in turn, so that a
partial run is usable. Labels have the format of CMU ARCTIC's: a start, an end and a phone on each line.
"""

import argparse
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path
from string import ascii_lowercase

import soundfile
from pocketsphinx import Decoder

RATE = 16000
STEP_SECONDS = 0.01
# A frame's window is 25.6 ms long, so the change between two frames lies this long after the later one starts.
WINDOW_OFFSET_SECONDS = 0.0078
GUESSED = "_"
_SOUNDS = "AH B K D EH F G HH IH JH K L M N OW P K R S T AH V W K IY Z"
LETTERS = dict(zip(ascii_lowercase, _SOUNDS.split(), strict=True))


def speakers_in_turn(transcripts: Path) -> list[tuple[str, str]]:
    by_speaker = defaultdict(list)
    for line in transcripts.read_text(encoding="utf-8").splitlines():
        name, text = line.split(maxsplit=1)
        by_speaker[name.split("-")[0]].append((name, text.lower()))
    return [utterance for utterance in chain(*zip_longest(*by_speaker.values())) if utterance]


def _seconds(frame: int) -> float:
    return frame * STEP_SECONDS + WINDOW_OFFSET_SECONDS


def _sounded_out(decoder: Decoder, word: str) -> str:
    """A rough pronunciation from the longest known pieces: enough to align the words around it."""
    if not word:
        return ""
    for length in range(len(word), 2, -1):
        if phones := decoder.lookup_word(word[:length]):
            return f"{phones} {_sounded_out(decoder, word[length:])}"
    return f"{LETTERS.get(word[0], '')} {_sounded_out(decoder, word[1:])}"


def align(decoder: Decoder, audio: Path, text: str) -> str:
    """The label file's text; empty where the words do not fit the sound. Guessed words have the phone "?"."""
    words = [word if decoder.lookup_word(word) else GUESSED + word for word in text.split()]
    for word in words:
        if not decoder.lookup_word(word):
            decoder.add_word(word, " ".join(_sounded_out(decoder, word.removeprefix(GUESSED)).split()), False)
    samples, rate = soundfile.read(audio, dtype="int16")
    if rate != RATE:
        raise SystemExit(f"{audio} has {rate} samples a second, not {RATE}.")

    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(" ".join(words))
        decode()
        decoder.set_alignment()
        decode()
    except RuntimeError:
        return ""
    return "".join(
        f"{_seconds(phone.start):.4f} {_seconds(phone.start + phone.duration):.4f} "
        f"{'?' if word.name.startswith(GUESSED) else phone.name.lower()}\n"
        for word in decoder.get_alignment()
        for phone in word
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--part", type=int, default=0)
    parser.add_argument("--parts", type=int, default=1)
    options = parser.parse_args()
    options.labels.mkdir(parents=True, exist_ok=True)
    decoder = Decoder(samprate=RATE, bestpath=False, lm=None, loglevel="FATAL")
    for name, text in speakers_in_turn(options.speech / "transcripts.txt")[options.part :: options.parts]:
        label = options.labels / f"{name}.lab"
        if not label.exists():
            label.write_text(align(decoder, options.speech / f"{name}.opus", text), encoding="utf-8")


if __name__ == "__main__":
    main()
