from dataclasses import replace

import numpy as np
import pytest
from hand_bodies import mannequin, random_pose
from poise.model_server.errors import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.posing.fingers import curl_and_spread, shape_hand
from poise.model_server.posing.mirror import mirror_pose
from poise.model_server.rigs import roles
from scipy.spatial.distance import pdist

BODY = mannequin()
PARTNERS = [BODY.skeleton.index[roles.mirrored(name)] for name in BODY.skeleton.names]
ATTITUDES = {"standing": (0, 0, 0), "supine": (-90, 0, 0), "on its side": (0, 90, 0), "upside down": (180, 0, 0)}


def turned(pose, degrees):
    local = pose.local.copy()
    local[0, 0] = rot.about_z(2.0) @ rot.exp(np.radians(degrees))
    return replace(pose, local=local)


@pytest.mark.parametrize("seed", range(12))
def test_a_flip_is_a_mirror_image_in_place_and_undoes_itself(seed):
    random = np.random.default_rng(seed)
    pose = random_pose(BODY, random)
    pose = replace(pose, offsets=BODY.skeleton.offsets * random.uniform(0.9, 1.1, (1, len(BODY.skeleton), 1)))
    flipped = mirror_pose(BODY, pose)
    moves = (flipped.positions[0, PARTNERS] - pose.positions[0])[1:]
    assert np.allclose(pdist(flipped.positions[0, PARTNERS]), pdist(pose.positions[0]))
    assert np.linalg.matrix_rank(moves, tol=1e-8) == 1
    thighs = [leg.upper for leg in BODY.legs]
    assert np.allclose(flipped.positions[0, thighs].mean(axis=0), pose.positions[0, thighs].mean(axis=0))
    assert np.allclose(mirror_pose(BODY, flipped).positions, pose.positions)


@pytest.mark.parametrize("attitude", ATTITUDES.values(), ids=ATTITUDES)
def test_a_symmetric_pose_stays(attitude):
    pose = turned(Motion.at_rest(BODY.skeleton), attitude)
    assert np.allclose(mirror_pose(BODY, pose).positions, pose.positions)


@pytest.mark.parametrize("attitude", [(0, 15, 0), (-85, 10, 0)])
def test_tilted_hips_keep_every_height(attitude):
    pose = turned(random_pose(BODY, np.random.default_rng(0), bend=0.1), attitude)
    assert np.allclose(mirror_pose(BODY, pose).positions[0, PARTNERS, 2], pose.positions[0, :, 2])


@pytest.mark.parametrize("side", roles.SIDES)
def test_copying_a_side_changes_only_the_other(side):
    pose = random_pose(BODY, np.random.default_rng(1))
    copied = mirror_pose(BODY, pose, side=side)
    other = np.array([roles.mirrored(name).endswith(side) for name in BODY.skeleton.names])
    assert np.array_equal(copied.local[:, ~other], pose.local[:, ~other]) and np.array_equal(copied.root, pose.root)
    assert np.allclose(rot.log(copied.local[0, other]), rot.log(pose.local[0, PARTNERS][other]) * (1, -1, -1))


@pytest.mark.parametrize("without", [(), ("shoulder.L", "toe.R", "little.1.R", "little.2.R", ".3.R")])
def test_asymmetric_rigs(without):
    body = mannequin(without, crookedness=0.001)
    pose = random_pose(body, np.random.default_rng(2), bend=0.1)
    flipped = mirror_pose(body, shape_hand(body, pose, "L", curl=0.9, spread=0))
    assert curl_and_spread(body, flipped, "R")[0] == pytest.approx(0.9, abs=0.08)
    assert np.allclose(mirror_pose(body, mirror_pose(body, pose)).positions, pose.positions)


def test_refusals():
    pose = Motion.at_rest(BODY.skeleton)
    with pytest.raises(PoiseError, match="side"):
        mirror_pose(BODY, pose, side="left")
    with pytest.raises(PoiseError, match="NaN"):
        mirror_pose(BODY, replace(pose, root=pose.root * np.nan))
