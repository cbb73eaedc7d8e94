import bpy
import numpy as np
import poise
import pytest

Image = pytest.importorskip("PIL.Image")


@pytest.fixture
def character():
    from tooling.demo import shot

    bpy.ops.wm.read_homefile(use_empty=True)
    return shot.block_key_poses()


def test_the_demo_walks_and_jumps_without_sinking(character):
    poise.inbetween(character)
    poise.physics(character)
    ankles = []
    for frame in range(1, bpy.context.scene.frame_end + 1):
        bpy.context.scene.frame_set(frame)
        ankles.append(min(character.pose.bones[f"foot.{side}"].head.z for side in "LR"))
    assert min(ankles) > 0.06 and max(ankles) > 0.4 and ankles[-1] < 0.1


def test_pictures_show_the_character_moving_and_leave_the_scene_alone(character, tmp_path):
    from tooling.demo import pictures, studio

    before = set(bpy.data.user_map())
    frames = studio.Studio(character, [1, 44, 57], size=(60, 80)).render()
    assert set(bpy.data.user_map()) == before
    shells = [(np.asarray(frame)[..., 0] > 150) for frame in frames]
    assert all(shell.mean() > 0.01 for shell in shells) and (shells[0] != shells[1]).mean() > 0.01
    pictures.write_gif({"a": frames, "b": frames}, tmp_path / "demo.gif", 24)
    with Image.open(tmp_path / "demo.gif") as gif:
        assert (gif.n_frames, gif.size) == (3, (122, 80))
