import json

import numpy as np
import pytest
from hand_bodies import mannequin
from poise.model_server.errors import PoiseError
from poise.model_server.posing.hand_anatomy import FREE
from poise.model_server.posing.hand_prior import load_prior
from poise.model_server.rigs import roles
from poise.model_server.training.hands import Recipe, train
from poise.model_server.weights_file import WEIGHTS, save_weights

SHIPPED = WEIGHTS / "hands.npz"
BVH_WORDS = dict(
    zip(
        (*roles.ARM, *roles.LEG, *roles.FINGERS),
        "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase HandThumb HandIndex HandMiddle HandRing HandPinky".split(),  # noqa: SIM905
        strict=True,
    )
)


def bvh_name(role):
    part, *rest = role.split(".")
    if part in BVH_WORDS:
        return {"L": "Left", "R": "Right"}[rest[-1]] + BVH_WORDS[part] + "".join(rest[:-1])
    return "Spine2" if role == "chest" else role.title().replace(".", "")


def write_clip(path, body, curls):
    """All finger joints bend together, by `curls` degrees."""
    skeleton, signs = body.skeleton, []

    def joint(index):
        role, (x, y, z) = skeleton.names[index], skeleton.offsets[index] * 100
        signs.append((role in roles.FINGER_ROLES) * (1 if role.endswith("R") else -1))
        children = "".join(joint(child) for child, parent in enumerate(skeleton.parents) if parent == index)
        head = f"{'JOINT' if index else 'ROOT'} {bvh_name(role)}"
        return f"{head}\n{{\nOFFSET {x} {z} {-y}\nCHANNELS 1 Zrotation\n{children}}}\n"

    hierarchy = joint(0)
    rows = "\n".join(" ".join(map(str, row)) for row in np.outer(curls, signs))
    path.write_text(f"HIERARCHY\n{hierarchy}MOTION\nFrames: {len(curls)}\nFrame Time: 0.04\n{rows}\n")


def test_training_is_repeatable_learns_the_clips_and_leaves_the_test_split_unread(tmp_path):
    write_clip(tmp_path / "a.bvh", mannequin(), np.linspace(0, 60, 30))
    write_clip(tmp_path / "b.bvh", mannequin(), np.linspace(55, 5, 30))
    write_clip(tmp_path / "bare.bvh", mannequin(roles.FINGERS), np.zeros(3))
    (tmp_path / "clips.csv").write_text("file,split\na.bvh,train\nbare.bvh,train\nb.bvh,val\nabsent.bvh,test\n")
    scores = [train(tmp_path, tmp_path / name, Recipe(trials=3)) for name in "xy"]
    first, second = (load_prior(tmp_path / name / "hands.npz") for name in "xy")
    assert scores[0] == scores[1] and np.array_equal(first.factor, second.factor)
    assert scores[0]["prior_1_tips"] < scores[0]["plain_1_tips"]


def test_training_needs_fingers(tmp_path):
    write_clip(tmp_path / "bare.bvh", mannequin(roles.FINGERS), np.zeros(3))
    (tmp_path / "clips.csv").write_text("file,split\nbare.bvh,train\n")
    with pytest.raises(PoiseError, match="no 'train' clip with five"):
        train(tmp_path, tmp_path, Recipe())


def test_the_shipped_prior_follows_the_recipe_and_beats_plain_ik():
    with np.load(SHIPPED) as file:
        card = json.loads(str(file["card"]))
        assert file["factor"].dtype == np.float16
    assert Recipe(**card["recipe"]) == Recipe()
    assert all(card["validation"][f"prior_{n}_tips"] < card["validation"][f"plain_{n}_tips"] for n in (1, 2, 5))


@pytest.mark.parametrize(
    ("arrays", "card", "message"),
    [
        ({}, {"format": 99}, "newer Poise"),
        ({}, {"model": "posing"}, "holds posing weights"),
        ({"mean": np.zeros(3)}, {}, "damaged"),
        ({"mean": np.full(FREE.sum(), np.nan)}, {}, "damaged"),
        ({"factor": np.zeros((FREE.sum(), FREE.sum()))}, {}, "damaged"),
    ],
)
def test_wrong_weights_are_refused(tmp_path, arrays, card, message):
    save_weights(tmp_path / "hands.npz", vars(load_prior(SHIPPED)) | arrays, {"model": "hands"} | card)
    with pytest.raises(PoiseError, match=message):
        load_prior(tmp_path / "hands.npz")


@pytest.mark.parametrize("size", [None, 0, 10, 1000])
def test_missing_and_cut_files_are_refused(tmp_path, size):
    if size is not None:
        (tmp_path / "hands.npz").write_bytes(SHIPPED.read_bytes()[:size])
    with pytest.raises(PoiseError, match="missing or damaged"):
        load_prior(tmp_path / "hands.npz")
