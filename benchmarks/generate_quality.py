"""What the generator makes, beside real motion. It needs torch, and no bpy.

    python benchmarks/generate_quality.py CLIPS CACHE [--split test] [--seeds 8] [--only styles,words] [--model FILE]

The first run reads the clips and trains the judge, which takes five minutes. Tune on `--split val`, whose seeds and
real clips are other ones. Lengths are given for a leg of 85 cm.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from generate_judge import NEAR_WINDOW, WINDOW, Judge, joints_in, labelled_windows, takes_of

from model_server.errors import PoiseError
from model_server.generate import frames as layout
from model_server.generate.brief import Beat, Brief
from model_server.generate.concepts import MANNERS, STYLES
from model_server.generate.gaps import JOURNEY, with_generated_gaps
from model_server.generate.generate import generate_in_steps
from model_server.generate.lexicon import PHRASES
from model_server.generate.model import load_model
from model_server.generate.prompts import read_prompt, with_action
from model_server.generate.reference import frames_of
from model_server.generate.restyle import restyle_in_steps
from model_server.generate.words import forms_of
from model_server.inbetween.fill import fill_in_steps
from model_server.motion.contacts import sole_points
from model_server.motion.direction import Direction
from model_server.motion.motion import Motion
from model_server.rigs.humanoid import Humanoid
from model_server.rigs.standard import BODY
from model_server.steps import finish
from model_server.training.clips import read_clip, read_listings
from model_server.training.generator.labels import concepts_of, is_left_out

CM, FPS, SECONDS, GAPS = 85, 24, 5, (3, 5)
ON_FLOOR = 0.05  # leg lengths
# The word that carries each prompt is marked *. No clip's description has it; the benchmark checks that.
WORDINGS = {
    "walk": ("a man goes for a *hike", "she *ambles along", "*perambulate", "he *promenades"),
    "run": ("a person *sprints", "*flee", "he *darts away", "*hasten"),
    "jump": ("*vault", "he *leapfrogs", "*pounce", "she *capers"),
    "crawl": ("on all *fours", "*slither forward", "*clamber", "he *wriggles on the ground"),
    "crouch": ("*hunker and walk", "*stoop and walk", "*cower", "he *huddles"),
    "combat": ("two men *brawl", "*spar", "*skirmish", "she *pummels someone"),
    "dance": ("*groove", "a *tango", "*foxtrot", "they *rumba"),
    "acrobatic": ("a *gymnast", "*tumble", "a *stuntman", "an *aerialist"),
    "idle": ("*loiter", "he *lingers", "*await", "*motionless"),
    "old": ("a *frail woman walks", "*grandpa goes for a walk", "a *senile man walks", "an *aging man walks"),
    "drunk": ("an *intoxicated man", "she *staggers", "a *boozy walk", "he *lurches"),
    "sneaky": ("a *thief walks", "he *prowls", "walk *surreptitiously", "a *sly walk"),
    "happy": ("a *cheerful walk", "walk *merrily", "a *jubilant walk", "walk *blissfully"),
    "sad": ("a *miserable man walks", "walk *dejectedly", "a *mournful walk", "a *heartbroken woman walks"),
    "scared": ("a *terrified man walks", "walk *fearfully", "a *horrified woman walks", "an *alarmed walk"),
    "zombie": ("the *undead walk", "a *ghoul", "a walking *corpse", "a *vampire walks"),
    "limping": ("a *lame man walks", "walk in *pain", "a *maimed man walks", "a *gimpy walk"),
}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.model, self.judge = (
            options,
            load_model(options.model),
            Judge.of(options.clips, options.cache),
        )
        self.takes = takes_of(options.clips, options.cache, options.split)
        self.listings = read_listings(options.clips)
        self.seeds = [seed + 1000 * (options.split == "val") for seed in range(options.seeds)]

    def make(self, seed: int, prompt: str = "", style: str = "", manner: np.ndarray | None = None) -> Motion:
        beats = [Beat(at, with_action(what)) for at, what in read_prompt(prompt).beats(0, SECONDS)] if prompt else []
        styles = frozenset([style] if style else ())
        brief = Brief(
            Motion.at_rest(BODY.skeleton), 0.0, beats or [Beat(0, with_action((), styles))], styles, manner, seed=seed
        )
        return finish(generate_in_steps(self.model, BODY, np.arange(SECONDS * FPS + 1) / FPS, brief)).motion

    def real(self) -> Iterator[tuple[set[str], Humanoid, Motion]]:
        for listing in self.listings:
            if listing.split == self.options.split and not (listing.glitches or is_left_out(listing)):
                yield concepts_of(listing), *read_clip(listing)

    def styles(self) -> None:
        motions = {style: [self.make(seed, style=style) for seed in self.seeds] for style in STYLES}
        samples = {style: [as_frames(one) for one in own] for style, own in motions.items()}
        hits = {style: [self.judge.style_of(one) == style for one in own] for style, own in samples.items()}
        print(f"styles recognised: {np.mean([*hits.values()]):.1%} of {len(STYLES) * len(self.seeds)}; {_shares(hits)}")
        real = defaultdict(list)
        for style, frames in labelled_windows(self.takes, WINDOW // 2):
            real[STYLES[style]].append(self.judge.style_of(frames) == STYLES[style])
        overall = np.concatenate([*real.values()])
        print(f"real clips recognised: {overall.mean():.1%} of {len(overall)} windows; {_shares(real)}")

        clips = [(body, motion) for concepts, body, motion in self.real() if concepts & set(STYLES) and len(motion) > 9]
        made = [(BODY, motion) for own in motions.values() for motion in own]
        for name, measure, unit in (("planted-foot speed", foot_speeds, "cm/s"), ("jolt", jolts, "cm/s2")):
            ours, theirs = (CM * np.concatenate([measure(*one) for one in group]).mean() for group in (made, clips))
            print(f"{name}: {ours:.1f} {unit}; real {theirs:.1f}")
        apart = [distance(*pair) for own in samples.values() for pair in combinations(own, 2)]
        print(f"between seeds: {CM * np.mean(apart):.1f} cm, least {CM * np.min(apart):.1f}")
        long = [
            frames
            for take in self.takes
            if take.concepts & set(STYLES) and len(frames := take.at_model_rate()) >= NEAR_WINDOW
        ]
        for name, group in (
            ("samples", [one for own in samples.values() for one in own]),
            ("real", [one[: SECONDS * layout.RATE] for one in long]),
        ):
            nearest = CM * self.judge.nearest(group)
            print(f"{name} to the nearest training clip: median {np.median(nearest):.1f} cm, least {nearest.min():.1f}")

    def words(self) -> None:
        described = {
            form
            for item in self.listings
            if item.split == "train"
            for word in f"{item.description} {item.context}".lower().split()
            for form in forms_of(word.strip(",.;()"))
        }
        hits, refused = defaultdict(list), defaultdict(list)
        for style, prompts in WORDINGS.items():
            for prompt in prompts:
                word = prompt.partition("*")[2].split()[0]
                assert described.isdisjoint(forms_of(word)), f"{word} is in a description"
                is_listed = any(form in phrase.split() for form in forms_of(word) for phrase in PHRASES)
                group, seeds = (
                    "in the lexicon" if is_listed else "outside it",
                    self.seeds[: max(len(self.seeds) // 4, 1)],
                )
                try:
                    hits[group] += [
                        self.judge.style_of(as_frames(self.make(seed, prompt.replace("*", "")))) == style
                        for seed in seeds
                    ]
                except PoiseError:
                    hits[group] += [False] * len(seeds)
                    refused[group].append(word)
        overall = np.concatenate([*hits.values()])
        print(f"words that no description has: {overall.mean():.1%} of {len(overall)}; {_shares(hits)}")
        print(f"refused, and counted as wrong: {dict(refused)}")

    def references(self) -> None:
        """One walk of a performer is the reference, and their other walks are the goal."""
        walks = defaultdict(list)
        for take in self.takes:
            frames = take.at_model_rate()
            if take.concepts == {"walk"} and np.median(-frames[:, layout.VELOCITY][:, 1]) > 0.5:
                walks[take.performer].append(frames)
        trained = {item.performer for item in self.listings if item.split == "train"}
        walks = {name: own for name, own in walks.items() if len(own) > 1 and name not in trained}
        plain = [as_frames(self.make(seed, "walk")) for seed in self.seeds]
        for name, (reference, *others) in walks.items():
            goal = np.mean([joints_in(one).mean(axis=0) for one in others], axis=0)
            like = [as_frames(self.make(seed, "walk", manner=layout.manner_of(reference))) for seed in self.seeds]
            figures = [
                CM * np.mean([np.linalg.norm(joints_in(one).mean(axis=0) - goal, axis=1).mean() for one in group])
                for group in (plain, like, [reference])
            ]
            text = "{:.1f} cm without the reference, {:.1f} with it; the reference's own {:.1f}".format(*figures)
            print(f"mean posture from that of {name}: {text}")

    def restyling(self) -> None:
        walks = [
            (body, motion)
            for concepts, body, motion in self.real()
            if concepts == {"walk"} and np.ptp(motion.times) > 3
        ]
        hits, strays, slides = defaultdict(list), [], []
        for seed, (body, motion) in zip(self.seeds, walks[:: max(len(walks) // len(self.seeds), 1)], strict=False):
            for style in (name for name in STYLES if name in MANNERS):
                brief = Brief(motion[:1], 0.0, style=frozenset([style]), seed=seed)
                made = finish(restyle_in_steps(self.model, body, motion, brief)).motion
                hits[style].append(self.judge.style_of(as_frames(made, body)) == style)
                strays.append(np.linalg.norm((made.root - motion.root)[:, :2], axis=1).mean() / body.leg_length)
                slides.append([foot_speeds(body, one).mean() for one in (made, motion)])
        print(f"restyled walks recognised: {np.mean([*hits.values()]):.1%}; {_shares(hits)}")
        print(f"their hips from the path: {CM * np.mean(strays):.1f} cm")
        print("their planted-foot speed: {:.1f} cm/s; before {:.1f}".format(*CM * np.mean(slides, axis=0)))

    def gaps(self) -> None:
        """Long gaps between two real poses, filled by the inbetweening network and by the generator."""
        rows = defaultdict(list)
        for _, body, motion in self.real():
            for seconds in GAPS:
                for start in np.arange(0.1, np.ptp(motion.times) - seconds, 1.5)[:3]:
                    real = motion.resampled(start + np.arange(seconds * FPS + 1) / FPS)
                    travels = np.linalg.norm((real.root[-1] - real.root[0])[:2]) > JOURNEY * body.leg_length
                    rows[f"{seconds} s {'travelling' if travels else 'on the spot'}"].append((body, real))
        for kind, cases in sorted(rows.items()):
            cases = cases[:: max(len(cases) // (3 * len(self.seeds)), 1)]
            figures = np.mean([self._filled(*case, seed) for seed, case in enumerate(cases)], axis=0)
            for name, row in zip(("real", "inbetweener", "generator"), figures, strict=True):
                text = "error {:.1f} cm, planted foot {:.1f} cm/s, statistics off by {:.2f}".format(*row)
                print(f"{len(cases)} gaps of {kind}, {name}: {text}")

    def _filled(self, body: Humanoid, real: Motion, seed: int) -> list[tuple[float, float, float]]:
        keys, truth, figures = real[[0, -1]], self.judge.standard(as_frames(real, body)), []
        filled = finish(fill_in_steps(body, keys, real.times, floor=0.0, direction=Direction()))
        brief = Brief(keys[:1], 0.0, keys=keys, seed=seed)
        made = finish(with_generated_gaps(self.model, body, filled, np.array([True]), brief))
        for one in (real, filled.motion, made.motion):
            error = np.linalg.norm(one.positions - real.positions, axis=-1).mean() / body.leg_length
            unlike = np.abs(self.judge.standard(as_frames(one, body)) - truth).mean()
            figures.append((CM * error, CM * np.mean([*foot_speeds(body, one)] or 0), unlike))
        return figures


def as_frames(motion: Motion, body: Humanoid = BODY) -> np.ndarray:
    return frames_of(body, motion, 0.0, np.arange(motion.times[0], motion.times[-1], 1 / layout.RATE))[0]


def distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(joints_in(first) - joints_in(second), axis=-1).mean())


def foot_speeds(body: Humanoid, motion: Motion) -> np.ndarray:
    """In each 1/24 s with a heel or ball on the floor, the speed of the slowest such. It uses no contact label."""
    motion = motion.resampled(np.arange(motion.times[0], motion.times[-1], 1 / FPS))
    soles = sole_points(body, motion).reshape(len(motion), 4, 3) / body.leg_length
    down = np.maximum(soles[1:, :, 2], soles[:-1, :, 2]) < ON_FLOOR
    speeds = np.where(down, np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1) * FPS, np.inf).min(axis=1)
    return speeds[down.any(axis=1)]


def jolts(body: Humanoid, motion: Motion) -> np.ndarray:
    """The joints' mean acceleration in each frame."""
    return np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1).mean(axis=1) * motion.fps**2 / body.leg_length


def _shares(hits: dict[str, list[bool]]) -> str:
    return ", ".join(f"{name} {sum(own)}/{len(own)}" for name, own in hits.items())


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--only", default="styles,words,references,restyling,gaps")
    parser.add_argument("--model", type=Path)
    return parser.parse_args(words)


if __name__ == "__main__":
    bench = Bench(parse())
    for part in bench.options.only.split(","):
        getattr(bench, part)()
