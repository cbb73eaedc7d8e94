"""Finding a creature's parts, correcting them, and storing that."""

import json
from dataclasses import replace
from unittest.mock import Mock

import bpy
import creature_rigs
import numpy as np
import poise
import pytest
from creature_rigs import bird_bones, chain, dog_bones, pair, snake_bones, spider_bones
from poise.addon.scene import mapping
from poise.addon.scene.rig import Rig
from poise.addon.ui.rig_panel import POISE_PT_rig
from poise.model_server.creatures import anatomy_roles
from poise.model_server.creatures.anatomy import discover
from poise.model_server.creatures.anatomy_rest import at_rest
from poise.model_server.motion import rotations as rot
from poise.model_server.rigs.bone_tree import BoneTree
from test_operators import select

KINDS = {
    "dog": (dog_bones(), "4 legs, 1 tail", "head"),
    "pawless": (dog_bones(paws=False), "4 legs, 1 tail", "head"),
    "spider": (spider_bones(), "8 legs, 1 tail", "body2"),
    "bird": (bird_bones(), "2 legs, 1 tail, 2 wings", "b4"),
    "snake": (snake_bones(), "1 tail", "head"),
}


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture
def dog():
    bpy.ops.wm.read_homefile(use_empty=True)
    return creature_rigs.dog()


def tree_of(bones):
    names, parents, heads, tails = zip(*bones, strict=True)
    above = tuple(names.index(parent) if parent else -1 for parent in parents)
    return BoneTree(names, above, np.array(heads, dtype=float), np.array(tails, dtype=float), np.ones(len(names), bool))


def body_of(tree, found):
    points = {role: tree.heads[tree.index[name]] for role, name in found.bones.items()}
    return at_rest(points, found, np.ones(3)).body


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_same_body_is_found_at_any_size_facing_and_up_axis(kind, seed):
    bones, summary, head = KINDS[kind]
    tree, random = tree_of(bones), np.random.default_rng(seed)
    turn = rot.exp(np.array([np.pi / 2 * (seed - 1), 0, 0])) @ rot.about_z(np.pi / 2 * random.integers(2) * seed)
    size = 10 ** random.uniform(-2, 2)
    moved = replace(tree, heads=size * tree.heads @ turn.T, tails=size * tree.tails @ turn.T)
    plain, found = discover(tree), discover(moved, hint=turn[:, 2])
    assert (found.summary, found.bones["head"], found.bones) == (summary, head, plain.bones)
    np.testing.assert_allclose(
        body_of(moved, found).skeleton.rest / size, body_of(tree, plain).skeleton.rest, atol=1e-9
    )


@pytest.mark.parametrize("yaw", [0.6, 2.0, np.pi])
def test_a_nameless_dog_is_found_at_any_heading(yaw):
    tree, turn = tree_of(dog_bones()), rot.about_z(yaw)
    names = tuple(f"Bone.{at:03}" for at in range(len(tree)))
    found = discover(replace(tree, names=names, heads=tree.heads @ turn.T, tails=tree.tails @ turn.T))
    assert {role: tree.names[names.index(name)] for role, name in found.bones.items()} == discover(tree).bones


def test_a_quadruped_has_its_legs_in_order_and_stands_on_zero():
    tree = tree_of(dog_bones())
    body = body_of(tree, discover(tree))
    assert [leg.name for leg in body.legs] == ["front_leg.L", "front_leg.R", "hind_leg.L", "hind_leg.R"]
    assert [(len(leg.joints), leg.base) for leg in body.legs] == [(3, body.chest)] * 2 + [(4, 0)] * 2
    assert body.is_quadruped and np.allclose(body.skeleton.rest[body.feet, None, 2] + body.soles[..., 2], 0)
    np.testing.assert_allclose(body.skeleton.rest[body.mirror] * (-1, 1, 1), body.skeleton.rest, atol=1e-9)


def test_loose_paws_join_their_legs():
    paws = pair("fore", None, [(0.09, -0.28, 0.03), (0.09, -0.36, 0)]) + pair(
        "aft", None, [(0.09, 0.3, 0.03), (0.09, 0.2, 0)]
    )
    found = discover(tree_of(dog_bones(paws=False) + paws))
    assert (found.bones["front_paw.L"], found.bones["hind_paw.R"]) == ("fore1.L", "aft1.R")


def test_an_octopus_has_tentacles():
    bones = chain("mantle", None, [(0, 0, 0.3), (0, 0, 0.5), (0, 0, 0.8)])
    for place, angle in enumerate(np.radians([-67, -22, 22, 67])):
        far = np.linspace(0.1, 1, 13)
        bones += pair("wxyz"[place], "mantle1", np.c_[far * np.cos(angle), far * np.sin(angle), 0.3 * (1 - far) ** 2])
    assert discover(tree_of(bones)).summary == "8 tentacles"


@pytest.mark.parametrize("seed", range(40))
def test_any_tree_of_bones_makes_a_body_or_names_its_fault(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 30))
    heads, tails = np.round(random.normal(size=(2, count, 3)) * (seed % 7 > 0), seed % 3)
    words = random.choice(["bone", "tail", "leg.L", "wing.R", "head", "root", "foot.R", "pole", "ear"], count)
    parents = tuple(int(random.integers(max(-1, bone - 3), bone)) for bone in range(count))
    tree = BoneTree(tuple(f"{at}_{word}" for at, word in enumerate(words)), parents, heads, tails, np.ones(count, bool))
    found = discover(tree)
    assert len(set(found.bones.values())) == len(found.bones) and all(map(anatomy_roles.is_role, found.bones))
    assert found.problem or body_of(tree, found).leg_length > 0


def test_roles_read_back_as_they_are_written():
    roles = ["front_girdle.L", "mid2_leg.3.R", "hind_paw.L", "hind_toe.R", "tail.12", "wing2.1.L", "tentacle3.2"]
    assert [anatomy_roles.place_of(role).role for role in roles] == roles
    assert not any(map(anatomy_roles.is_role, ["tail", "tail.0", "front_leg.1", "hand.L", "wing.1.L\n", ""]))


def test_a_limb_changes_kind_is_removed_and_comes_back(dog):
    before, fore = poise.map_rig(dog), [f"foreleg{at}.L" for at in (1, 2, 3)]
    assert poise.set_limb(dog, fore, "wing")["wing.3.L"] == "foreleg3.L" and len(Rig.of(dog).creature.legs) == 3
    bpy.ops.poise.set_limb(limb="wing.L", kind="NONE")
    assert not set(fore) & set(poise.map_rig(dog).values())
    select(dog, *fore[::-1])
    bpy.ops.poise.set_limb(kind="leg")
    assert poise.map_rig(dog) == before
    dog.data.bones["foreleg2.L"].name = 'it\'s "renamed"'
    assert poise.map_rig(dog)["front_leg.2.L"] == 'it\'s "renamed"'


@pytest.mark.parametrize(
    ("bones", "kind", "cause"),
    [
        (["ear1.L", "ear1.R"], "fin", "one chain"),
        (["foreleg1.L", "foreleg1.R", "tail1"], "arm", "one chain"),
        (["tail1", "tail2"], "leg", "needs a side"),
        (["spine1"], "tail", "is the hips"),
        (["none"], "tail", "no bone"),
        ([], "tail", "No bones"),
        (["tail1"], "horn", "kind"),
    ],
)
def test_a_bad_limb_changes_nothing(dog, bones, kind, cause):
    before = poise.map_rig(dog)
    with pytest.raises(poise.PoiseError, match=cause):
        poise.set_limb(dog, bones, kind)
    assert poise.map_rig(dog) == before


def test_the_user_says_which_end_is_the_head_and_what_the_rig_is(dog):
    mapping.choose(dog, {"head": "neck2"})
    assert poise.map_rig(dog)["head"] == "neck2" and "neck.1" not in poise.map_rig(dog)
    with pytest.raises(poise.PoiseError, match="as a humanoid"):
        poise.map_rig(dog, body="humanoid")
    with pytest.raises(poise.PoiseError, match="only on a humanoid"):
        poise.shape_hand(dog, "L", curl=1)
    person = poise.add_character()
    assert "hind_paw.L" in poise.map_rig(person, body="creature") and "hind_paw.L" in poise.map_rig(person)
    assert "hand.L" in poise.map_rig(person, body="humanoid")


def test_a_mapping_has_a_version_and_travels_as_a_preset(dog, tmp_path):
    mapped = poise.set_limb(dog, ["ear1.L", "ear2.L"], "tentacle")
    mapping.save_preset(dog, tmp_path / "dog.json")
    other = creature_rigs.dog()
    assert mapping.load_preset(other, tmp_path / "dog.json") == [] and poise.map_rig(other) == mapped
    stored = json.loads(dog.data[mapping.PROPERTY])
    assert (stored["format"], stored["version"]) == ("poise-creature-map", 1)
    for change, cause in (({"version": 2}, "Update Poise"), ({"axes": [[0, 0]]}, "damaged"), ({"ends": {}}, "damaged")):
        dog.data[mapping.PROPERTY] = json.dumps(stored | change)
        with pytest.raises(poise.PoiseError, match=cause):
            poise.map_rig(dog)


def test_the_panel_lists_every_limb(dog):
    layout = Mock()
    layout.panel.return_value = layout, layout
    POISE_PT_rig.fill(None, layout, Mock(active_object=dog, **{"region.width": 300, "preferences.system.ui_scale": 1}))
    titles = {call.kwargs.get("text") for call in layout.label.call_args_list}
    assert {"Torso", "front_leg.L", "hind_leg.R", "tail"} <= titles


@pytest.mark.parametrize(("kind", "head"), [("wolf", "spine.011"), ("horse", "head"), ("cat", "spine.006")])
def test_rigify_metarigs_are_quadrupeds(kind, head):
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = Rig.of(creature_rigs.rigify(kind, generate=False))
    assert rig.creature.is_quadruped and rig.mapping.rig_map.bones["head"] == head
    assert rig.mapping.rig_map.summary == "4 legs, 1 tail"
