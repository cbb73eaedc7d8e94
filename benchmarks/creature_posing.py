"""AutoPosing on every shared creature and on Rigify's animals.

    python benchmarks/creature_posing.py SHARED [--parts targets species actions] [--sheet poses.png]

targets: `auto_pose` with no set-up, from rest, to the hips, head and paws of poses from the rig's own clips, and
    in a drag of one paw. The worst miss is in percent of the body's size, as Blender evaluates the bones.
    Some clips slide bones out of their sockets, which AutoPose does not; their poses are asked for both ways.
species: each family of shared/animals is posed by a prior that has seen none of its species or clips, beside
    Blender's IK and beside the solver without a prior.
actions: a third of a rig's clips at a time is held out from Learn from Actions. Before learning, a quadruped of
    shared/animals has the prior that has not seen it.
Errors are means over the joints that were not given, the tail too, in percent of a leg's length.
"""

import argparse
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from animal_clips import creature_rigs, read_animal
from blender_ik import BlenderIk
from contact_sheet import Row, draw_sheet

# isort: split
import poise
from poise.addon.scene.learned import own_prior
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.creature import Creature
from poise.model_server.creatures.prior import Mixture, PosePrior
from poise.model_server.creatures.prior_quadruped import fitted, quadruped_prior
from poise.model_server.motion.motion import Motion
from poise.model_server.training.animals import Animal
from poise.model_server.training.quadrupeds import (
    Recipe,
    cases,
    error,
    families,
    fit,
    given_joints,
    posed_like,
    strangers,
)

# Settings were chosen on the families of these animals, and on these other creatures.
TUNED_ON = (
    *("mesh2motion-fox-animations", "quaternius-Horse", "quaternius-Stegosaurus", "quaternius-Frog"),
    *("quaternius_farm-Cat", "quaternius-Trex"),
    *(f"mesh2motion-{name}-animations" for name in ("spider", "dragon", "snake")),
)
RIGIFY = ("basic_quadruped", "wolf", "horse", "cat", "bird", "shark")
FOLDS, FEWEST_CLIPS = 3, 4
Trials = list[tuple[Motion, PosePrior]]


def miss(armature: Any, targets: dict[str, np.ndarray]) -> tuple[float, Motion]:
    creature_rigs.play(armature, None)
    poise.auto_pose(armature, targets)
    rig = Rig.of(armature)
    pose, index = rig.read(None).motion, rig.anatomy.skeleton.index
    worst = max(np.linalg.norm(pose.positions[0, index[role]] - point) for role, point in targets.items())
    return 100 * worst / rig.anatomy.size, pose


def without_slides(body: Creature, pose: Motion) -> Motion:
    """The same turns on bones that keep their places in their parents, and no lower than the pose was."""
    rigid = replace(pose, offsets=None)
    sunk = max(pose.positions[..., 2].min() - rigid.positions[..., 2].min(), 0)
    return replace(rigid, root=rigid.root + np.array([0, 0, sunk]))


def measure_targets(name: str, armature: Any, animal: Animal | None, rows: list[Row]) -> tuple[float, float]:
    creature_rigs.play(armature, None)
    rig = Rig.of(armature)
    body, sample = rig.creature, rig.read(None)
    names, rest, joints = body.skeleton.names, sample.motion.positions[0], given_joints(body)
    step = body.leg_length * sample.motion.rotations[0, 0].T
    reach = min([body.skeleton.rest[0, 2], *(leg.length for leg in body.legs)]) / body.leg_length
    asked = [
        {names[joints[2]]: rest[joints[2]] + reach * np.array([0, -0.25, 0.3]) @ step},
        {names[joint]: rest[joint] - (joint not in body.feet) * 0.2 * reach * step[2] for joint in joints},
    ]
    truths = [truth for _, truth in cases([animal], 4)] if animal else []
    for pose in (*(without_slides(body, truth) for truth in truths), *truths):
        asked.append({names[joint]: pose.positions[0, joint] + (0, 0, sample.floor) for joint in joints})
    misses, poses = zip(*(miss(armature, targets) for targets in asked), strict=True)
    points = np.concatenate([pose.positions for pose in poses[:6]]) - (0, 0, sample.floor)
    rows.append(Row(name, points / body.size, body.skeleton.parents, names))
    worst = max(misses[: len(misses) - len(truths)]), max(misses)
    print(
        f"{name:36} {rig.mapping.rig_map.summary:28} worst miss {worst[0]:.2f}%, with slides {worst[1]:.2f}%",
        flush=True,
    )
    return worst


def learn_by_folds(armature: Any, animal: Animal) -> tuple[Trials, float]:
    """Each fold's held-out poses and prior, and the seconds that learning took at most."""
    actions, names, found, seconds = creature_rigs.clips(armature), list(animal.clips), [], 0.0
    for fold in range(FOLDS):
        held_out = {name: animal.clips[name] for name in names[fold::FOLDS]}
        start = time.process_time()
        poise.learn_from_actions(armature, [actions[name] for name in names if name not in held_out])
        seconds = max(seconds, time.process_time() - start)
        prior = own_prior(armature, animal.body, Rig.of(armature).mapping.rig_map.bones)
        found += [(truth, prior) for _, truth in cases([replace(animal, clips=held_out)], 10)]
    return found, seconds


def measure_species(groups: list[list[Animal]], mixtures: list[Mixture], recipe: Recipe) -> None:
    print(f"\n{'held-out family':44} Blender IK  rules alone   Poise   ratio")
    totals = {"val": [], "test": []}
    for group, mixture in zip(groups, mixtures, strict=True):
        errors, plain = [], None
        for animal, truth in cases(group, 42):
            if plain is None or plain.body is not animal.body:
                plain, prior = BlenderIk(animal.body), fitted(animal.body, mixture, recipe.slack, recipe.temperature)
            found = (
                plain.positions(truth),
                *(posed_like(plain.body, truth, one, keep_pose=True) for one in (None, prior)),
            )
            errors.append([100 * error(plain.body, positions, truth) for positions in found])
        split = "val" if any(animal.name in TUNED_ON for animal in group) else "test"
        totals[split].append(np.mean(errors, axis=0))
        print_errors(f"{split:4} {group[0].name} +{len(group) - 1}", totals[split][-1])
    for split, rows in (*totals.items(), ("all", totals["val"] + totals["test"])):
        print_errors(split, np.mean(rows, axis=0))


def print_errors(label: str, errors: np.ndarray) -> None:
    print(f"{label:44}" + "".join(f"{value:11.2f}" for value in errors) + f"{errors[-1] / errors[0]:8.3f}", flush=True)


def measure_actions(
    learned: list[tuple[Animal, Trials]], groups: list[list[Animal]], mixtures: list[Mixture], recipe: Recipe
) -> None:
    print(f"\n{'held-out clips':44}     before      after   ratio")
    unseen = {animal.name: mixture for group, mixture in zip(groups, mixtures, strict=True) for animal in group}
    tuned = {one.name for group in groups if any(animal.name in TUNED_ON for animal in group) for one in group}
    totals = {"val": [], "test": []}
    for animal, trials in learned:
        body = animal.body
        before = quadruped_prior(body)
        if animal.name in unseen:
            before = fitted(body, unseen[animal.name], recipe.slack, recipe.temperature)
        errors = [
            [100 * error(body, posed_like(body, truth, one, keep_pose=True), truth) for one in (before, prior)]
            for truth, prior in trials
        ]
        split = "val" if animal.name in {*tuned, *TUNED_ON} else "test"
        totals[split].append(np.mean(errors, axis=0))
        print_errors(f"{split:4} {animal.name}", totals[split][-1])
    for split, rows in totals.items():
        print_errors(
            f"{split}: lower on {sum(after < before for before, after in rows)} of {len(rows)}", np.mean(rows, 0)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--parts", nargs="+", default=["targets", "species", "actions"])
    parser.add_argument("--sheet", type=Path, help="draw the poses of the targets part")
    arguments = parser.parse_args()
    misses, rows, animals, learned, seconds = [], [], [], [], [0.0]
    for name, path in creature_rigs.shared_creatures(arguments.shared).items():
        armature = creature_rigs.load(path)
        animal = read_animal(path, armature)
        animals += [animal] * (path.parents[1].name == "animals")
        if "targets" in arguments.parts:
            misses.append(measure_targets(name, armature, animal, rows))
        if "actions" in arguments.parts and animal and len(animal.clips) >= FEWEST_CLIPS:
            trials, took = learn_by_folds(armature, animal)
            learned.append((animal, trials))
            seconds.append(took)
    if "targets" in arguments.parts:
        for kind in RIGIFY:
            bpy.ops.wm.read_homefile(use_empty=True)
            misses.append(measure_targets(f"Rigify {kind}", creature_rigs.rigify(kind), None, rows))
        for label, own in zip(("", " with slides"), np.transpose(misses), strict=True):
            print(f"{np.count_nonzero(own < 1)} of {len(own)} within 1%{label}; the worst miss is {own.max():.2f}%")
        if arguments.sheet:
            draw_sheet(arguments.sheet, rows, view=(-65, 12), height=130, follow=True)
    recipe, groups = Recipe(), families(animals)
    mixtures = [fit(strangers(groups, group), recipe) for group in groups]
    if "species" in arguments.parts:
        measure_species(groups, mixtures, recipe)
    if "actions" in arguments.parts:
        measure_actions(learned, groups, mixtures, recipe)
        print(f"Learning took at most {max(seconds):.2f} s of processor time")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)
