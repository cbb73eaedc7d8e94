"""Mapping bones to roles, and straightening the result, without Blender."""

from dataclasses import replace

import numpy as np
import pytest
from convention_rigs import CONVENTIONS, build, mixamo, posed
from poise import PoiseError
from poise.model_server.rigs import roles
from poise.model_server.rigs.automap import automap
from poise.model_server.rigs.bone_tree import BoneTree
from poise.model_server.rigs.humanoid import straighten
from scipy.spatial.transform import Rotation


def mapped_namelessly(tree, chosen=None):
    """The mapping found with every name hidden, told in the real names."""
    hidden = {name: f"Bone.{place:03}" for place, name in enumerate(tree.names)}
    found = automap(replace(tree, names=tuple(hidden.values())), {r: hidden[n] for r, n in (chosen or {}).items()})
    return replace(found, bones={role: tree.names[int(name[5:])] for role, name in found.bones.items()})


def limb_turns(drop, elbow, spread=0.0):
    turns = {}
    for side, sign in zip(roles.SIDES, (1, -1), strict=True):
        turns[f"forearm.{side}"] = Rotation.from_euler("z", -sign * elbow, degrees=True)
        turns[f"upper_arm.{side}"] = Rotation.from_euler("y", sign * drop, degrees=True)
        turns[f"thigh.{side}"] = Rotation.from_euler("y", -sign * spread, degrees=True)
    return turns


def disguised(tree, truth, random):
    """Other proportions, rest pose, facing, size and bone order."""
    stretch = random.uniform(0.8, 1.25, 3)
    tree = replace(tree, heads=tree.heads * stretch, tails=tree.tails * stretch)
    tree = posed(tree, truth, limb_turns(random.uniform(0, 75), random.uniform(0, 45), random.uniform(0, 8)))
    matrix = Rotation.random(random_state=random).as_matrix() * 10 ** random.uniform(-2.3, 1.8)
    order = random.permutation(len(tree)).tolist()
    parents = tuple(order.index(tree.parents[bone]) if tree.parents[bone] >= 0 else -1 for bone in order)
    names = tuple(tree.names[bone] for bone in order)
    return BoneTree(names, parents, tree.heads[order] @ matrix, tree.tails[order] @ matrix, tree.deforms[order])


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_conventions_are_mapped_by_name_and_by_shape(convention):
    tree, truth = build(CONVENTIONS[convention])
    found = automap(tree)
    assert (found.bones, found.doubts, found.problem) == (truth, {}, "")
    assert mapped_namelessly(tree).bones == truth


@pytest.mark.parametrize("seed", range(len(CONVENTIONS)))
def test_pose_facing_size_and_order_do_not_matter(seed):
    tree, truth = build(list(CONVENTIONS.values())[seed])
    tree = disguised(tree, truth, np.random.default_rng(seed))
    assert automap(tree).bones == truth
    found = mapped_namelessly(tree).bones
    assert [found.get(role) for role in roles.REQUIRED] == [truth[role] for role in roles.REQUIRED]


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_any_number_of_spine_bones(count):
    spine = "".join(f"Back{n} @ 0,0,{1 + 0.3 * (n + 1) / count}; " for n in range(count))
    top = f"Back{count - 1}" if count else "Hips"
    tree, _ = build(f"""Hips = hips; {spine} Head = head; Arm{{L}} < {top} = upper_arm; Elbow{{L}} = forearm
        Hand{{L}} = hand; Leg{{L}} < Hips = thigh; Knee{{L}} = shin; Foot{{L}} = foot""")
    bones = automap(tree).bones
    torso = [*roles.numbered("spine", bones), *({"chest"} & bones.keys())]
    assert [bones[role] for role in torso] == [f"Back{n}" for n in range(count)]


def test_rigify_export_with_only_deforming_bones_has_its_limbs_on_the_root():
    tree, truth = build("""root = root; DEF-spine = hips; DEF-spine.001 = spine; DEF-spine.002 = spine.1
        DEF-spine.003 = chest; DEF-spine.004 = neck; DEF-spine.005 = neck.1; DEF-spine.006 = head
        DEF-shoulder.{L} < root = shoulder; DEF-upper_arm.{L} < root = upper_arm
        DEF-upper_arm.{L}.001 @ upper_arm~forearm; DEF-forearm.{L} = forearm; DEF-forearm.{L}.001 @ forearm~hand
        DEF-hand.{L} = hand; DEF-pelvis.{L} < root @ hips; DEF-thigh.{L} < root = thigh; DEF-shin.{L} = shin
        DEF-foot.{L} = foot; DEF-toe.{L} = toe""")
    assert automap(tree).bones == truth


def test_a_missing_hand_is_named_and_not_replaced_by_a_neighbour():
    tree, _ = build(CONVENTIONS["CMU"].replace("; {Left}Hand = hand", ""))
    with pytest.raises(PoiseError, match=r'"Rig".* for hand\.L, hand\.R\. Assign'):
        automap(tree).require_usable("Rig")


def test_a_limb_without_length_is_refused():
    tree, _ = build(CONVENTIONS["CMU"].replace("{Left}Leg = shin", "{Left}Leg @ thigh"))
    assert "thigh.L has no length" in automap(tree).problem


def test_four_legs_are_refused():
    tree, truth = build(CONVENTIONS["CMU"])
    forward = Rotation.from_euler("x", -90, degrees=True)
    tree = posed(tree, truth, limb_turns(90, 0))
    tree = posed(tree, truth, {f"{part}.{side}": forward for part in ("thigh", "upper_arm") for side in roles.SIDES})
    assert "four legs" in automap(tree).problem


def test_names_on_the_wrong_side_are_swapped_with_a_doubt():
    tree, truth = build(mixamo(""))
    found = automap(replace(tree, heads=tree.heads * (-1, 1, 1), tails=tree.tails * (-1, 1, 1)))
    assert found.bones == {roles.mirrored(role): name for role, name in truth.items()}
    assert "swapped" in found.doubts["hand.L"]


def test_a_flat_figure_has_its_sides_in_doubt_until_one_is_chosen():
    tree, truth = build(CONVENTIONS["No spine, neck, shoulders or toes"])
    tree = replace(tree, heads=tree.heads * (1, 0, 1), tails=tree.tails * (1, 0, 1))
    found = mapped_namelessly(tree)
    assert found.bones == truth and "left and right" in found.doubts["foot.R"]
    found = mapped_namelessly(tree, {"hand.L": truth["hand.R"]})
    assert found.bones["foot.L"] == truth["foot.R"] and not found.doubts


def test_one_chosen_bone_leads_to_the_rest_of_the_limbs():
    tree, _ = build(CONVENTIONS["Wings and a tail, in Spanish"])
    assert mapped_namelessly(tree, {"hand.L": "ala3.L"}).bones["upper_arm.R"] == "ala1.R"


def test_a_chosen_head_turns_the_old_neck_or_leaves_it():
    tree, _ = build(mixamo(""))
    bones = automap(tree, {"head": "HeadTop_End", "toe.L": ""}).bones
    assert (bones["neck"], bones["neck.1"], bones["head"]) == ("Neck", "Head", "HeadTop_End")
    assert "toe.L" not in bones


@pytest.mark.parametrize("seed", range(40))
def test_arbitrary_bones_give_a_mapping_or_a_reason(seed):
    random = np.random.default_rng(seed)
    tree, _ = build(list(CONVENTIONS.values())[seed % len(CONVENTIONS)])
    count = int(random.integers(0, len(tree))) if seed % 2 else len(tree)
    parents = tuple(int(random.integers(max(bone - 3, -1), bone)) for bone in range(count))
    heads = random.integers(0, seed % 4 + 1, (count, 3)).astype(float)
    found = automap(BoneTree(tree.names[:count], parents, heads, heads + 1, random.random(count) < 0.8))
    assert len(set(found.bones.values())) == len(found.bones)
    assert found.problem or set(roles.REQUIRED) <= set(found.bones)


@pytest.mark.parametrize("seed", range(8))
def test_any_rest_pose_straightens_to_the_same_body(seed):
    random = np.random.default_rng(seed)
    tree, truth = build(mixamo(""))
    other = posed(tree, truth, limb_turns(random.uniform(0, 80), random.uniform(25, 90)))
    other = posed(other, truth, {"upper_arm.L": Rotation.from_euler("x", random.uniform(-40, 40), degrees=True)})
    turn = Rotation.from_euler("zx", (random.uniform(0, 360), random.choice([0, 90, -90])), degrees=True)
    bodies = [
        straighten({role: heads[tree.index[name]] for role, name in truth.items()}).body
        for heads in (tree.heads, turn.apply(other.heads))
    ]
    np.testing.assert_allclose(bodies[0].skeleton.rest, bodies[1].skeleton.rest, atol=0.01)
