"""`poise serve`, without bpy, as motionmcp-client-sdk sees it."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from motion_servers import TOKEN, command, played, poise_server, request, skeleton
from motionmcp_client import client, gltf_parser
from poise.model_server.generate.model import SHIPPED
from scipy.spatial.transform import Rotation

SENT, ROLES = skeleton()


@pytest.fixture(scope="module")
def address():
    with poise_server("--model", f"studio={SHIPPED}", POISE_SERVER_TOKEN=TOKEN) as (found, _):
        yield found


@pytest.fixture
def ask(address):
    return lambda asked: client.generate(address, asked, access_token=TOKEN)


def by_role(document, sent=SENT, roles=ROLES, sample=0):
    places = played(sent, document, sample)[0]
    return {role: places[name] for role, name in roles.items()}


def facing(places):
    """Right-handed about Y, from +Z."""
    left = places["thigh.L"] - places["thigh.R"]
    return np.arctan2(-left[:, 2], left[:, 0])


def extension(document):
    return document["extensions"]["MMCP_motion"]


def note_codes(document):
    return [note["code"] for note in extension(document).get("notes", ())]


def test_capabilities_state_the_models_and_limits(address, ask):
    capabilities = client.get_capabilities(address, access_token=TOKEN, use_cache=False)
    assert [model["id"] for model in capabilities["models"]] == ["studio", "poise"]
    model = client.pick_model(capabilities, "poise")
    assert model["supports_retargeting"] and model["limits"]["max_request_bytes"] == 2**20
    own = model["canonical_skeleton"]
    assert played(own, ask(request(own)))[0]["Hips"][-1, 2] > 1


@pytest.mark.parametrize(
    ("convention", "scale", "legs", "turned_axes"),
    [
        ("Mixamo", 100, 1, False),
        ("Unreal 5", 1, 1, True),
        ("MMD", 0.1, 0.5, False),
        ("Biped, thighs on the spine", 1, 1.3, False),
        ("No spine, neck, shoulders or toes", 1, 1, False),
    ],
)
def test_any_skeleton_walks_ahead_on_planted_feet(ask, convention, scale, legs, turned_axes):
    sent, roles = skeleton(convention, scale, legs, turned_axes)
    document, leg = ask(request(sent)), 0.83 * scale * legs
    places, motion = by_role(document, sent, roles), gltf_parser.parse_gltf(document)
    travel = (places["hips"][-1] - places["hips"][0]) / leg
    assert 1.2 < travel[2] < 4.5 and abs(travel[0]) < 0.5
    assert (places["head"][:, 1] > places["hips"][:, 1] + 0.4 * scale).all()
    assert (places["hand.L"][:, 1] < places["upper_arm.L"][:, 1] - 0.2 * scale).all()
    for foot, toe in (("foot.L", "toe.L"), ("foot.R", "toe.R")):
        planted = motion["foot_contacts"][1:, motion["joint_names"].index(roles[foot])]
        assert 0.3 < planted.mean() < 0.85
        if toe in places:  # a planted foot rolls, so the ankle alone does not tell
            steps = np.linalg.norm(np.diff([places[foot], places[toe]], axis=1), axis=2).min(axis=0)
            assert np.median(steps[planted]) * 30 / leg < 0.1
        assert places[foot][:, 1].min() == pytest.approx(0.09 * scale * legs, abs=0.04 * leg)


def test_seeds_repeat_and_samples_differ(ask):
    asked = request(SENT, "dance", 30, seed=-5, num_samples=2)
    document = ask(asked)
    assert document == ask(asked)
    assert np.abs(by_role(document)["hand.L"] - by_role(document, sample=1)["hand.L"]).max() > 0.1
    unseeded = ask(request(SENT, "dance", 30, seed=None))
    told = int(extension(unseeded)["notes"][0]["message"].split()[-1][:-1])
    assert unseeded["buffers"] == ask(request(SENT, "dance", 30, seed=told))["buffers"]


def test_segments_follow_each_other_at_the_callers_rate(ask):
    asked = request(SENT, "stand still", 100) | {"timing": {"fps": 50}}
    asked["segments"].append({"type": "text", "prompt": "run", "duration_frames": 100})
    hips = by_role(ask(asked))["hips"]
    assert len(hips) == 200 and np.ptp(hips[:70, 2]) < 0.3 and hips[-1, 2] - hips[-51, 2] > 1.5
    assert len(by_role(ask(request(SENT, frames=1)))["hips"]) == 1


def test_a_path_is_passed_on_time_and_headings_turn_as_the_sdk_measures_them(ask):
    frames, points = [0, 40, 80, 119], [[5, 5], [5, 6.3], [5.9, 7.2], [7.2, 7.2]]
    path = {"type": "root_path", "frames": frames, "positions_xz": points}
    document = ask(request(SENT, frames=120, constraints=[path]))
    places = by_role(document)
    assert np.abs(places["hips"][frames][:, [0, 2]] - points).max() < 0.12
    assert facing(places)[-10:].mean() == pytest.approx(np.pi / 2, abs=0.3)

    spot = {"type": "root_path", "frames": [0, 59], "positions_xz": [[0, 0], [0, 0]], "heading_radians": [0, 1.2]}
    document = ask(request(SENT, "turn", constraints=[spot]))
    assert facing(by_role(document))[-1] == pytest.approx(1.2, abs=0.3)
    assert extension(document)["samples"][0]["trajectory"]["yaw"][-1] == pytest.approx(1.2, abs=0.4)


def test_a_lone_waypoint_is_a_start_or_a_goal(ask):
    start = {"type": "root_path", "frames": [0], "positions_xz": [[3, 0]], "heading_radians": [-np.pi / 2]}
    hips = by_role(ask(request(SENT, constraints=[start])))["hips"]
    assert hips[0, [0, 2]] == pytest.approx((3, 0), abs=0.1) and hips[-1, 0] < 2 and abs(hips[-1, 2]) < 0.4
    goal = {"type": "root_path", "frames": [59], "positions_xz": [[2, 0]]}
    hips = by_role(ask(request(SENT, constraints=[goal])))["hips"]
    assert hips[[0, -1], 0] == pytest.approx((0, 2), abs=0.12)


@pytest.mark.parametrize("rig", [{}, {"turned_axes": True}, {"convention": "Biped, thighs on the spine"}])
def test_whole_poses_are_met_exactly(ask, rig):
    sent, _ = skeleton(**rig)
    places, turns = played(sent, ask(request(sent, "dance", 40, seed=3)))
    root = sent["joints"][0]["name"]
    pose = {name: Rotation.from_matrix(turn[30]).as_quat().tolist() for name, turn in turns.items()}
    keys = [
        {"type": "pose_keyframe", "frame": frame, "joint_rotations": pose, "root_position": place.tolist()}
        for frame, place in ((0, places[root][30]), (50, places[root][30] + (0, 0, 1.5)))
    ]
    made = played(sent, ask(request(sent, constraints=keys)))[0]
    for name, track in made.items():
        assert track[[0, 50]] == pytest.approx(places[name][30] + [(0, 0, 0), (0, 0, 1.5)], abs=1e-4)
        assert np.linalg.norm(np.diff(track, axis=0), axis=1).max() < 0.25


def test_a_pose_of_some_joints_holds_only_those(ask):
    raised, twisted = Rotation.from_euler("z", 70, degrees=True), Rotation.from_euler("x", 40, degrees=True)
    pose = {"upperarm_l": raised, "lowerarm_twist_01_l": twisted, "index_01_l": raised.inv()}
    key = {"type": "pose_keyframe", "frame": 45, "joint_rotations": {k: v.as_quat().tolist() for k, v in pose.items()}}
    places, turns = played(SENT, ask(request(SENT, frames=90, constraints=[key])))
    for name, turn in pose.items():
        assert turns[name][45] == pytest.approx(turn.as_matrix(), abs=1e-4)
    assert places["hand_l"][45, 1] > 1.5 > 1.2 > places["hand_r"][45, 1] and places["pelvis"][-1, 2] > 1.5
    assert np.linalg.norm(np.diff(places["hand_l"], axis=0), axis=1).max() < 0.25


def test_effectors_are_reached_by_going_there_and_a_miss_is_told(ask):
    def effector(joint, frames, points):
        return {"type": "effector_target", "joint": joint, "frames": frames, "positions": points}

    held = effector("index_03_l", list(range(70, 90)), [[0.6, 1.3, 2.6]] * 20)
    document = ask(request(SENT, frames=90, constraints=[effector("foot_r", [0], [[-0.1, 0.09, 0]]), held]))
    places = played(SENT, document)[0]
    assert np.abs(places["index_03_l"][70:] - (0.6, 1.3, 2.6)).max() < 0.01 and not note_codes(document)
    assert places["foot_r"][0] == pytest.approx((-0.1, 0.09, 0), abs=0.01)
    assert max(np.linalg.norm(np.diff(track, axis=0), axis=1).max() for track in places.values()) < 0.25

    places = by_role(ask(request(SENT, "stand", constraints=[effector("hand_r", [30], [[-0.2, 0.15, 0.5]])])))
    assert places["hand.R"][30] == pytest.approx((-0.2, 0.15, 0.5), abs=0.01)
    assert places["head"][30, 2] > places["hips"][30, 2] + 0.2

    document = ask(request(SENT, "stand", constraints=[effector("hand_r", [30], [[0, 4, 0]])]))
    places = by_role(document)
    assert "out_of_reach" in note_codes(document) and places["hand.R"][30, 1] > 1.8 and places["foot.L"][30, 1] < 0.2


@pytest.mark.parametrize("frames", [[], [0, 24]])
def test_a_loop_closes(ask, frames):
    nods = [{"type": "pose_keyframe", "frame": at, "joint_rotations": {"head": [0.2, 0, 0, 1]}} for at in frames]
    turns = played(SENT, ask(request(SENT, "run", 25, nods, loop=True)))[1]
    assert max(np.abs(turn[0] - turn[-1]).max() for turn in turns.values()) < 0.01


def test_a_style_and_a_reference_give_their_manner(ask):
    def height(document):
        return by_role(document)["head"][:, 1].mean()

    other = skeleton("CMU", 10)[0]
    low = ask(request(other, model_options={"style": ["crouch"]}))
    places, turns = played(other, low)
    quaternions = np.stack([Rotation.from_matrix(turn).as_quat() for turn in turns.values()], axis=1)
    clip = {"type": "motion_reference", "duration_frames": 60, "skeleton": other, "joint_names": list(turns), "fps": 30}
    clip |= {"rotations": quaternions.tolist(), "root_positions": places[other["joints"][0]["name"]].tolist()}
    assert height(ask(request(SENT) | {"segments": [clip]})) < height(ask(request(SENT))) - 0.04


def test_twenty_clients_at_once_each_get_their_own_answer(ask):
    sent = [skeleton("SMPL", 1 + place)[0] for place in range(20)]
    asked = [request(one, ("walk", "run")[seed % 2], 20 + seed, seed=seed) for seed, one in enumerate(sent)]
    with ThreadPoolExecutor(20) as clients:
        together = list(clients.map(ask, asked))
    assert together == list(map(ask, asked))
    assert [extension(one)["samples"][0]["num_frames"] for one in together] == list(range(20, 40))


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        (("--host", "0.0.0.0"), {}, "needs a token"),
        (("--host", ""), {}, "needs a token"),
        ((), {"POISE_SERVER_TOKEN": "short"}, "too easy"),
        (("--model", "mine=nowhere.npz"), {}, "no model"),
        (("--device", "numpy", "--certificate", __file__), {}, "not a PEM file"),
    ],
)
def test_the_command_refuses_to_start(options, environment, cause):
    ended = subprocess.run(**command(*options, **environment), capture_output=True, check=False, timeout=120)
    assert ended.returncode == 1 and cause in ended.stderr and "Traceback" not in ended.stderr


def test_torch_gives_what_numpy_gives():
    pytest.importorskip("torch")
    from motionmcp import GenerateRequest
    from poise.model_server.errors import PoiseError
    from poise.model_server.generate.model import load_model
    from poise.model_server.serve.device import chosen_device, on_device
    from poise.model_server.serve.making import result_of
    from poise.model_server.steps import finish

    changing = request(SENT, "walk, then jump")
    for asked in map(GenerateRequest.model_validate, (changing, request(SENT, "run", 13, loop=True))):
        plain, other = (finish(result_of(asked, on_device(load_model(), chosen_device(x)))) for x in ("numpy", "cpu"))
        assert np.abs(plain.root_translations - other.root_translations).max() < 1e-3
        assert 0 < np.abs(plain.rotations - other.rotations).max() < 1e-3
    with pytest.raises(PoiseError, match="cannot use the device"):
        chosen_device("abacus")
