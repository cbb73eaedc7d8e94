"""Files as other programs and people save them: the same result, or a message that names the cause."""

import re
import unicodedata
import zipfile
from dataclasses import replace
from itertools import permutations

import bpy
import numpy as np
import pytest
from clip_folders import NAMES, bvh_text, swaying
from poise import PoiseError
from poise.addon.cli.shot import open_shot
from poise.model_server.motion.bvh import read_bvh
from poise.model_server.rigs.mapping_file import fit_preset, read_preset, write_preset
from poise.model_server.text_files import read_text
from poise.model_server.training.clips import Listing, read_listings
from poise.model_server.video.landmarks import COUNT, Landmarks, load_landmarks, save_landmarks

ANY_TEXT = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "empty lines and trailing spaces": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
}
MOTION = swaying(0, frames=4)
BVH = bvh_text(MOTION)


def with_rows(text, change):
    head, mark, rows = text.partition("0.0416667\n")
    return head + mark + "".join(" ".join(change(row.split())) + "\n" for row in rows.splitlines())


def positions_last(text):
    text = re.sub(r"6 (Xposition Yposition Zposition) (.*)", r"6 \2 Zposition Xposition Yposition", text)
    return with_rows(text, lambda row: [*row[3:6], row[2], row[0], row[1], *row[6:]])


def positions_on_every_joint(text):
    offsets = [offset.split() for offset in re.findall(r"OFFSET (.*)\nCHANNELS 3", text)]
    return with_rows(
        text.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition"),
        lambda row: row[:6] + [word for at, place in enumerate(offsets) for word in (*place, *row[6 + 3 * at :][:3])],
    )


def under_a_reference_joint(text):
    reference = "ROOT Reference\n{\nOFFSET 0 0 0\nCHANNELS 1 Yrotation\nJOINT"
    return with_rows(text.replace("ROOT", reference).replace("MOTION", "}\nMOTION"), lambda row: ["0", *row])


BVH_FORMS = {
    "tabs": BVH.replace(" ", "\t"),
    "braces on the joint's line": BVH.replace("\n{\n", " { ").replace("\n}", " }"),
    "lower-case keywords": re.sub(r"(?m)^[A-Z]{4,}|[XYZ](?=rot|pos)", lambda found: found[0].lower(), BVH),
    "decimal commas": BVH.replace(".", ","),
    "exponents": with_rows(BVH, lambda row: [f"{float(word):+E}" for word in row]),
    "an end-of-file mark": BVH + "\x1a",
    "positions last": positions_last(BVH),
    "positions on every joint": positions_on_every_joint(BVH),
    "a reference joint": under_a_reference_joint(BVH),
} | {"".join(order): bvh_text(MOTION, "".join(order)) for order in permutations("XYZ")}
BVH_FILES = {name: save(BVH) for name, save in ANY_TEXT.items()} | {
    name: text.encode() for name, text in BVH_FORMS.items()
}


@pytest.mark.parametrize("form", BVH_FILES)
def test_a_bvh_gives_the_same_motion_with_and_without_blender(tmp_path, form):
    (path := tmp_path / "take.bvh").write_bytes(BVH_FILES[form])
    names, motion = [NAMES[role] for role in MOTION.skeleton.names], read_bvh(path)
    read = motion.positions[:, [motion.skeleton.names.index(name) for name in names]]
    np.testing.assert_allclose(read, MOTION.positions, atol=1e-4)
    np.testing.assert_allclose(motion.times, np.arange(4) / 24, atol=1e-5)

    armature, scene = open_shot(path, unit=1), bpy.context.scene
    assert (armature.name, scene.frame_start, scene.frame_end, scene.render.fps) == ("take", 1, 4, 24)
    for frame, wanted in enumerate(MOTION.positions, 1):
        scene.frame_set(frame)
        played = [armature.matrix_world @ armature.pose.bones[name].head for name in names]
        np.testing.assert_allclose(played, wanted, atol=1e-4)


FIRST_ROW = BVH.splitlines().index("MOTION") + 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no MOTION section"),
        (BVH[: len(BVH) - 40], f"line {FIRST_ROW + 3} has \\d+ values instead of"),
        (BVH.replace("Frames: 4", "Frames: 9"), "9"),
        (with_rows(BVH, lambda row: [";".join(row)]), f"line {FIRST_ROW} has 1 values"),
        (with_rows(BVH, lambda row: ["-1.#IND", *row[1:]]), f"line {FIRST_ROW} has '-1.#IND' where a number belongs"),
        (with_rows(BVH, lambda row: ["nan", *row[1:]]), f"line {FIRST_ROW} has a value that is not finite"),
        (BVH.replace("Zposition", "Xposition"), "line 5 lists a channel twice"),
        (BVH.replace("Zposition", "Zscale"), "line 5 does not list channels"),
        (BVH.replace("MOTION", "ROOT Second\n{\n}\nMOTION"), "second skeleton"),
    ],
    ids=lambda value: value if len(value) < 70 else "",
)
@pytest.mark.parametrize("read", [read_bvh, open_shot])
def test_a_faulty_bvh_is_refused_with_the_cause(tmp_path, read, text, cause):
    (path := tmp_path / "take.bvh").write_text(text)
    with pytest.raises(PoiseError, match=rf"take\.bvh is not a readable BVH file: .*{cause}"):
        read(path)


def test_a_bvh_without_offsets_is_refused(tmp_path):
    (path := tmp_path / "take.bvh").write_text(re.sub("OFFSET .*", "OFFSET 0 0 0", BVH))
    with pytest.raises(PoiseError, match="no height"):
        open_shot(path)


CLIPS = 'file,split,fps,glitches,description\nsub/é.bvh,train,29.97,40 1250,"walk, then turn"\nb.bvh,val,,,Zoë runs\n'
CLIP_FORMS = {
    "semicolons and decimal commas": CLIPS.replace(",", ";").replace("; ", ", ").replace("29.97", "29,97"),
    "tabs": re.sub(",(?! )", "\t", CLIPS).replace('"', ""),
    "Excel's separator line": "sep=,\n" + CLIPS,
    "a title and empty rows": "My clips,,,,\n,,,,\n" + CLIPS + ",,,,\n",
    "spaces after commas": re.sub(",(?! )", ", ", CLIPS),
    "a quoted header in capitals": CLIPS.replace("file,split", '"File", "SPLIT"'),
    "other columns": "notes," + CLIPS.replace("\n", "\nx,", 2),
    "a separator at each line's end": CLIPS.replace("\n", ",\n"),
    "no-break spaces": CLIPS.replace(" ", "\xa0"),
    "a line break in a cell": CLIPS.replace("then ", "then\n"),
    "backslashes": CLIPS.replace("/", "\\"),
    "accents apart from their letters": unicodedata.normalize("NFD", CLIPS),
    "glitches with commas": CLIPS.replace("40 1250", '"1250.0, 40"'),
}
CLIP_FILES = {name: save(CLIPS) for name, save in ANY_TEXT.items()} | {
    name: text.encode() for name, text in CLIP_FORMS.items()
}


@pytest.mark.parametrize("form", CLIP_FILES)
def test_a_clip_list_gives_the_same_clips(tmp_path, form):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/é.bvh").touch()
    (tmp_path / "clips.csv").write_bytes(CLIP_FILES[form])
    first, second = read_listings(tmp_path)
    assert first.path.samefile(tmp_path / "sub/é.bvh")
    assert replace(first, path=None) == Listing(None, "train", "", 29.97, (40, 1250), "walk, then turn")
    assert second == Listing(tmp_path / "b.bvh", "val", "", None, (), "Zoë runs")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("29.97", "#DIV/0!", "line 2: fps is '#DIV/0!'"),
        ("1250", "1.250", "line 2: the glitch '1.250' is ambiguous"),
        ("40 1250", '"40,125"', "line 2: the glitch '40,125' is ambiguous"),
        ("40 1250", "-3", "line 2: the glitches are '-3'"),
        ('"', "", "line 2: it has more cells than the header"),
        ('turn"', "turn", "line 2: a quotation mark is not closed"),
        ("description", "fps", "the column 'fps' twice"),
        ("b.bvh,val", "Total,", "line 3: the split is ''"),
    ],
)
def test_a_faulty_clip_list_is_refused_with_the_cause(tmp_path, old, new, cause):
    (tmp_path / "clips.csv").write_text(CLIPS.replace(old, new), encoding="utf-8")
    with pytest.raises(PoiseError, match=re.escape(cause)):
        read_listings(tmp_path)


BONES = {"hips": "Hüfte", "hand.L": "Left Hand", "toe.L": ""}
PRESET = write_preset(BONES)
PRESET_FILES = {name: save(PRESET) for name, save in ANY_TEXT.items()} | {
    "tabs": PRESET.replace("  ", "\t").encode(),
    "escapes": PRESET.replace("ü", "\\u00fc").encode(),
    "accents apart from their letters": unicodedata.normalize("NFD", PRESET).encode(),
    "a no-break space": PRESET.replace("Left ", "Left\xa0").encode(),
    "null for none": PRESET.replace('""', "null").encode(),
}


@pytest.mark.parametrize("form", PRESET_FILES)
def test_a_preset_gives_the_same_bones(tmp_path, form):
    (path := tmp_path / "rig.json").write_bytes(PRESET_FILES[form])
    assert fit_preset(read_preset(read_text(path), "It"), ["Hüfte", "Left Hand"]) == BONES


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('""', '"",', "not valid JSON: .*line [78]"), ("{", "// mine\n{", "line 1"), ("1", '"1"', "format version")],
)
def test_a_preset_edited_by_hand_is_refused_with_the_cause(old, new, cause):
    with pytest.raises(PoiseError, match=cause):
        read_preset(PRESET.replace(old, new, 1), "It")


@pytest.fixture
def landmarks(tmp_path):
    random = np.random.default_rng(0)
    arrays = (random.random((9, *shape)) for shape in ((COUNT, 2), (COUNT, 3), (COUNT,), (2, 3)))
    save_landmarks(path := tmp_path / "take.npz", Landmarks(np.arange(9) / 30, *arrays, (640, 480), ("Zoë",)))
    return path


@pytest.mark.parametrize("kind", ["<f8", ">f8"])
def test_landmarks_saved_again_by_a_script_are_the_same(landmarks, kind):
    before = load_landmarks(landmarks)
    with np.load(landmarks) as file:
        arrays = {name: np.asfortranarray(file[name], kind) for name in reversed(file.files) if name != "card"}
        arrays |= {"card": file["card"], "mine": np.zeros(2)}
    np.savez(landmarks, **arrays)
    np.testing.assert_equal(vars(load_landmarks(landmarks)), vars(before))


@pytest.mark.parametrize("harm", ["crlf", "cut short", "empty", "zipped again"])
def test_landmarks_harmed_on_the_way_are_refused(landmarks, harm):
    data = landmarks.read_bytes()
    landmarks.write_bytes({"crlf": data.replace(b"\n", b"\r\n"), "cut short": data[:-100]}.get(harm, b""))
    if harm == "zipped again":
        with zipfile.ZipFile(landmarks, "w") as archive:
            archive.writestr("take.npz", data)
    with pytest.raises(PoiseError, match=r"take\.npz is not a whole landmarks file"):
        load_landmarks(landmarks)
