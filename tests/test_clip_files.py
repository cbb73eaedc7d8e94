import numpy as np
import pytest
from clip_folders import bvh_text, clip_folder, swaying
from poise import PoiseError
from poise.model_server.motion.bvh import read_bvh
from poise.model_server.training.clips import read_clip, read_listings
from poise.model_server.training.dataset import load_dataset

MOTION = swaying(0, frames=4)
SAVED_AS = {
    "plain": str.encode,
    "crlf and tabs": lambda text: text.replace("\n", "\r\n").replace(" ", "\t").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "braces on the joint's line": lambda text: text.replace("\n{", " {").encode(),
}


@pytest.mark.parametrize("order", ["XYZ", "ZXY", "YZX"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_bvh_reads_the_same_however_it_is_saved(tmp_path, order, form):
    (tmp_path / "a.bvh").write_bytes(SAVED_AS[form](bvh_text(MOTION, order)))
    np.testing.assert_allclose(read_bvh(tmp_path / "a.bvh").positions, MOTION.positions, atol=1e-4)


def test_a_damaged_bvh_is_refused_by_name_or_still_finite(tmp_path):
    random, lines, refusals = np.random.default_rng(0), bvh_text(MOTION).splitlines(), 0
    for _ in range(150):
        damaged, place = lines.copy(), random.integers(len(lines))
        damaged[place : place + random.choice([1, 1, 999])] = [
            random.choice(["", "}", "{", "nan", "JOINT", "OFFSET 1"])
        ]
        (tmp_path / "bad.bvh").write_text("\n".join(damaged))
        try:
            assert np.isfinite(read_bvh(tmp_path / "bad.bvh").positions).all()
        except PoiseError as error:
            assert "bad.bvh" in str(error)
            refusals += 1
    assert refusals > 75


@pytest.mark.parametrize("delimiter", ",;\t")
def test_clip_lists_from_spreadsheets(tmp_path, delimiter):
    text = "My clips\n\n Split |FILE|fps|glitches\nTrain|sub\\é.bvh|30|9 4\n|||\n".replace("|", delimiter)
    (tmp_path / "clips.csv").write_text(text, encoding="utf-8-sig")
    (listing,) = read_listings(tmp_path)
    assert (listing.path, listing.split, listing.fps, listing.glitches) == (tmp_path / "sub/é.bvh", "train", 30, (4, 9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("name\na.bvh", "'file' and 'split'"), ("file,split\na,dev", "line 2.*'dev'"), ("file,split,fps\na,val,0", "fps")],
)
def test_faults_in_a_clip_list_are_named(tmp_path, text, cause):
    (tmp_path / "clips.csv").write_text(text)
    with pytest.raises(PoiseError, match=cause):
        read_listings(tmp_path)


def test_a_clip_with_other_joint_names_is_named(tmp_path):
    folder = clip_folder(tmp_path / "clips")
    (folder / "0.bvh").write_text(bvh_text(MOTION).replace("Spine", "Back").replace("LeftFoot", "Paw"))
    with pytest.raises(PoiseError, match=r"0\.bvh.*LeftFoot"):
        read_clip(read_listings(folder)[0])


def test_a_split_is_cut_at_glitches_mirrored_and_cached(tmp_path):
    folder = clip_folder(tmp_path / "clips")
    data = load_dataset(folder, "train", tmp_path / "cache")
    assert data.counts.tolist() == [40, 20, 20] * 2
    np.testing.assert_array_equal(load_dataset(folder, "train", tmp_path / "cache").poses, data.poses)
    np.testing.assert_array_equal(data.poses[80:, -1] * (-1, 1, 1), data.poses[:80, -2])
