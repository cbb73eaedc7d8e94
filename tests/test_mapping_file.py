"""The text of presets and stored mappings."""

import json

import numpy as np
import pytest
from poise import PoiseError
from poise.model_server.rigs import roles
from poise.model_server.rigs.automap import RigMap
from poise.model_server.rigs.mapping_file import (
    StoredMap,
    fit_preset,
    read_preset,
    read_stored,
    write_preset,
    write_stored,
)

STORED = StoredMap(RigMap({"hips": "腰"}, {"hips": "Why."}), "abc", {"hips": "腰", "toe.L": ""}, {"腰": [0.5] * 7})


def preset(**fields):
    return json.dumps({"format": "poise-rig-map", "version": 1, "bones": {"hips": "Hips"}} | fields)


@pytest.mark.parametrize("seed", range(5))
def test_any_bone_names_come_back(seed):
    random = np.random.default_rng(seed)
    bones = {role: "".join(random.choice(list('a"\\{}:, 左é\n'), 9)) + role for role in roles.REQUIRED}
    assert read_preset(write_preset(bones), "It") == bones


def test_a_stored_mapping_comes_back():
    assert read_stored(write_stored(STORED), "It") == STORED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "not a Poise rig mapping"),
        ("[" * 100_000, "not a Poise rig mapping"),
        (preset(version=2), "Update Poise"),
        (preset(version=None), "no valid format version"),
        (preset(bones=["Hips"]), "pair roles with bone names"),
        (preset(bones={"hips": 3}), "pair roles with bone names"),
        (preset(bones={"tail": "Tail"}), "unknown roles: 'tail'"),
        (preset(bones={"hips": "A", "head": "A"}), '"A" more than one role'),
        (preset().replace('"hips": "Hips"', '"hips": "A", "hips": "B"'), '"hips" twice'),
    ],
    ids=lambda value: value[:30],
)
def test_bad_presets_are_refused_with_the_cause(text, message):
    with pytest.raises(PoiseError, match=message):
        read_preset(text, "It")


def test_damage_is_refused_or_harmless():
    random, text = np.random.default_rng(0), write_stored(STORED)
    for place in random.integers(len(text), size=400):
        damaged = text[:place] + random.choice(list('"{}[]0x,')) + text[place + random.integers(4) :]
        try:
            assert isinstance(read_stored(damaged, "It"), StoredMap)
        except PoiseError as refusal:
            assert str(refusal).startswith("It ")


def test_a_preset_fits_another_namespace_unless_that_is_ambiguous():
    wanted = {"hips": "mixamorig:Hips", "head": "mixamorig:Head", "neck": "Neck", "toe.L": ""}
    assert fit_preset(wanted, ["mixamorig1:Hips", "a:Head", "b:Head"]) == {"hips": "mixamorig1:Hips", "toe.L": ""}
