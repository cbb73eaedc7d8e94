"""Quick pictures of an animated character: a chequered floor, a shadow, and a camera that keeps up."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Vector
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter1d

SKY, TILES = (0.07, 0.115, 0.18), ((0.2, 0.31, 0.46, 1.0), (0.25, 0.37, 0.53, 1.0))
TILES_PER_HEIGHT, CAMERA_DISTANCE, CAMERA_PITCH = 3.5, 4.0, math.radians(82)  # distance in frame heights
Points = NDArray[np.float64]
Size = tuple[int, int]


class Studio:
    """A scene of its own around one character, which leaves the user's scene as it is.

    `turn` is the camera's angle in degrees around Z: at 0 it looks along +Y, at -90 along +X. `props` are shown too.
    The framing is fixed when the studio is made, so later changes to the motion can be compared.
    """

    def __init__(
        self,
        armature: bpy.types.Object,
        frames: Sequence[int],
        *,
        turn: float = -70,
        size: Size = (320, 360),
        props: Sequence[bpy.types.Object] = (),
    ) -> None:
        self.frames, self.size = frames, size
        self.members = [armature, *_skins(armature)]
        self.angle = Euler((CAMERA_PITCH, 0, math.radians(turn)))
        boxes = _boxes(self.members[1:] or self.members, frames)
        self.members += props
        self.low, self.high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        self.floor = float(np.percentile(boxes[:, 0, 2], 40))
        self.height = float(np.ptp(boxes, axis=1).max())
        every_frame = np.arange(frames[0], frames[-1] + 1)
        path = np.stack([np.interp(every_frame, frames, column) for column in boxes.mean(axis=1).T], axis=1)
        self.path = gaussian_filter1d(path, 4, axis=0, mode="nearest")[np.subtract(frames, frames[0])]
        self.path[:, 2] = (self.low[2] + self.high[2]) / 2

    def render(self) -> list[Image.Image]:
        """The character as it is animated now, one picture for each of the studio's frames."""
        pictures = []
        with self._scene() as scene, tempfile.TemporaryDirectory() as folder:
            scene.render.filepath = str(Path(folder, "frame.tif"))
            for frame, centre in zip(self.frames, self.path, strict=True):
                scene.frame_set(frame)
                self.aim(scene.camera, centre)
                with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
                    bpy.ops.render.render(write_still=True)
                with Image.open(scene.render.filepath) as picture:
                    pictures.append(picture.convert("RGB").resize(self.size, Image.Resampling.LANCZOS))
        return pictures

    def dress(self, scene: bpy.types.Scene) -> None:
        """Give a scene the studio's floor, camera and look."""
        camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        for prop in (camera, _floor(self.low, self.high, self.floor, self.height)):
            scene.collection.objects.link(prop)
        scene.camera, scene.world = camera, bpy.data.worlds.new("Studio")
        scene.world.color = SKY
        scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
        scene.view_settings.exposure = 0.85
        scene.display.light_direction = (-0.3, 0.92, 0.25)  # Y is up here
        scene.display.shading.show_shadows, scene.display.shading.shadow_intensity = True, 0.35
        self.aim(camera, self.path[0])

    def aim(self, camera: bpy.types.Object, centre: Points) -> None:
        view_height = 1.15 * max(self.high[2] - self.low[2], self.height)
        distance = CAMERA_DISTANCE * view_height
        camera.data.sensor_fit, camera.data.angle_y = "VERTICAL", 2 * math.atan(0.5 / CAMERA_DISTANCE)
        camera.data.clip_start, camera.data.clip_end = distance / 10, distance * 10
        camera.rotation_euler = self.angle
        camera.location = Vector(centre) + self.angle.to_matrix() @ Vector((0, 0, distance))

    @contextmanager
    def _scene(self) -> Iterator[bpy.types.Scene]:
        before, own = set(bpy.data.user_map()), bpy.context.scene
        scene = bpy.data.scenes.new("Studio")
        try:
            for member in self.members:
                scene.collection.objects.link(member)
            self.dress(scene)
            # Drawing once at twice the size is quicker than Workbench's anti-aliasing.
            scene.display.render_aa, scene.render.dither_intensity = "OFF", 0
            scene.render.resolution_x, scene.render.resolution_y = (2 * side for side in self.size)
            scene.render.image_settings.file_format, scene.render.image_settings.tiff_codec = "TIFF", "NONE"
            yield scene
        finally:
            bpy.data.batch_remove(set(bpy.data.user_map()) - before)
            own.frame_set(own.frame_current)


def _skins(armature: bpy.types.Object) -> list[bpy.types.Object]:
    def follows(mesh: bpy.types.Object) -> bool:
        bound = any(modifier.type == "ARMATURE" and modifier.object == armature for modifier in mesh.modifiers)
        return bound or mesh in armature.children_recursive

    return [each for each in bpy.context.scene.objects if each.type == "MESH" and each.visible_get() and follows(each)]


def _boxes(objects: list[bpy.types.Object], frames: Sequence[int]) -> Points:
    """(frames, lowest or highest, 3): the corners of the box around the objects, in the world."""
    scene, boxes = bpy.context.scene, []
    current = scene.frame_current
    for frame in frames:
        scene.frame_set(frame)
        corners = [each.matrix_world @ Vector(corner) for each in objects for corner in each.bound_box]
        boxes.append((np.min(corners, axis=0), np.max(corners, axis=0)))
    scene.frame_set(current)
    return np.array(boxes)


def _floor(low: Points, high: Points, level: float, height: float) -> bpy.types.Object:
    """Tiles, against which a sliding foot shows."""
    tile = max(height / TILES_PER_HEIGHT, float((high - low).max()) / 200)
    xs, ys = (np.arange(low[axis] - 2.5 * height, high[axis] + 2.5 * height, tile) for axis in (0, 1))
    index = np.arange(len(xs) * len(ys)).reshape(len(xs), len(ys))
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata([(x, y, level) for x in xs for y in ys], [], quads.reshape(-1, 4).tolist())
    for colour in TILES:
        mesh.materials.append(material := bpy.data.materials.new("Floor"))
        material.diffuse_color, material.roughness = colour, 1.0
    mesh.polygons.foreach_set("material_index", (np.indices(quads.shape[:2]).sum(axis=0) % 2).ravel().tolist())
    floor = bpy.data.objects.new("Floor", mesh)
    floor.display.show_shadows = False  # it takes shadows, and need not cast any
    return floor
