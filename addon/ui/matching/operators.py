"""The operators of the Match Motion panel."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty

from ....model_server.errors import PoiseError
from ....model_server.steps import Steps
from ...scene.requirements import why_linked
from ..options import with_settings
from ..pass_operators import StepsOperator
from ..settings import operator_option, why_newer
from ..tool_operator import ToolOperator
from .settings import CHOICES, OPTIONS, VERSION, option

MARKER_SIGN = "#"
_UNSEEN = {"HIDDEN", "SKIP_SAVE"}


def why_unreadable(scene: Any) -> str | None:
    return why_newer(scene.poise_match, VERSION, "matching")


class POISE_OT_match(StepsOperator):
    """Cut your own actions together so that the character follows a curve or a moving object. Revert takes it back"""

    bl_idname = "poise.match"
    bl_label = "Match Motion"

    actions: CollectionProperty(
        type=bpy.types.PropertyGroup, description="Names of actions, in place of the panel's library", options=_UNSEEN
    )
    path: StringProperty(name="Path", description="The curve to go along, or object to go after", options={"SKIP_SAVE"})
    start: IntProperty(description="First frame to work on", options=_UNSEEN)
    end: IntProperty(description="Last frame to work on", options=_UNSEEN)
    speed: option("speed", "SKIP_SAVE")
    tags: option("tags", "SKIP_SAVE")
    distance: option("distance", "SKIP_SAVE")
    ends: option("ends", "SKIP_SAVE")
    mirror: option("mirror", "SKIP_SAVE")
    foot_lock: option("foot_lock", "SKIP_SAVE")
    blend: option("blend", "SKIP_SAVE")
    crowd: option("crowd", "SKIP_SAVE")
    variety: option("variety", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")
    new_action: option("new_action", "SKIP_SAVE")
    root_motion: operator_option("root_motion")
    tolerance: operator_option("tolerance")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_linked(armature) or why_unreadable(bpy.context.scene)

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        options, settings = self.arguments(context), context.scene.poise_match
        library = [one.name for one in self.actions] or [
            _entry(one) for one in settings.library if one.use and one.action
        ]
        if not library:
            raise PoiseError(
                "The library is empty. Press Add All Actions in the Match Motion panel, or tick one there."
            )
        path = self._chosen_path(settings)
        others = [one for one in context.selected_objects if one.type == "ARMATURE"] if self.crowd else []
        cast = [armature, *(one for one in others if one not in (armature, getattr(path, "id_data", None)))]
        if path is None or (len(cast) > 1 and getattr(path, "type", "") == "CURVE"):
            path = _nearest_curves(
                cast, settings.paths.all_objects if settings.paths and self.crowd else context.selected_objects
            )
        return self._function().in_steps(cast, library, path, **options | {"variety": self.variety * (len(cast) > 1)})

    def arguments(self, context: Any) -> dict[str, Any]:
        scene, properties = context.scene, self.properties
        has_end = properties.is_property_set("end") or scene.poise.use_range
        options = self.options_from(scene)
        if not has_end:  # so that a long path may run past the scene's end, in the redo panel too
            properties.property_unset("end")
            options["end"] = None
        with_settings(self, scene.poise_match, OPTIONS)
        markers = (one for one in scene.timeline_markers if one.name.startswith(MARKER_SIGN))
        return options | {
            **{name: getattr(self, name) for name in ("distance", "mirror", "foot_lock", "seed")},
            "blend": round(self.blend, 2) or None,
            "speed": self.speed or None,
            "tags": {options["start"]: self.tags}
            | {one.frame: one.name[1:] for one in markers if one.frame >= options["start"]},
            "ends": self.ends.lower(),
            "new_action": CHOICES[self.new_action],
        }

    def _chosen_path(self, settings: Any) -> Any:
        if not self.path and settings.path and settings.path.users_scene:  # the setting outlives a deleted object
            self.path = settings.path.name
        if not self.path:
            return None
        if (found := bpy.data.objects.get(self.path)) is None:
            raise PoiseError(f'There is no object "{self.path}". Choose a curve, or an object to go after.')
        return found.pose.bones.get(settings.bone, found) if found.pose and found == settings.path else found


def _entry(item: Any) -> dict[str, Any]:
    part = {"start": item.start, "end": item.end} if item.use_range else {}
    details = {"tags": item.tags, "speed": item.speed or None, "loop": CHOICES[item.loop], "mirror": item.mirror}
    return {"action": item.action, **details, **part}


def _nearest_curves(cast: list[Any], candidates: Any) -> list[Any]:
    """One for each character, such that all together have the least way to go to their starts."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    from ...scene.paths import path_points

    curves = [one for one in candidates if one.type == "CURVE"]
    if len(cast) == 1 and not curves:
        raise PoiseError("There is no path. Choose a curve or a target in the Match Motion panel, or select a curve.")
    if len(curves) < len(cast):
        raise PoiseError(
            f"{len(cast)} characters need a curve each, and there are {len(curves)}. "
            "Select the curves too, or choose their collection as Paths."
        )
    places = [one.matrix_world.translation[:2] for one in cast]
    return [curves[at] for at in linear_sum_assignment(cdist(places, [path_points(one)[0, :2] for one in curves]))[1]]


class LibraryOperator(ToolOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_unreadable(bpy.context.scene)


class POISE_OT_add_to_library(LibraryOperator):
    """Add to the actions from which Match Motion takes its pieces"""

    bl_idname = "poise.add_to_library"
    bl_label = "Add to Library"

    all: BoolProperty(
        name="All", description="Add every action that animates this character's bones", options={"SKIP_SAVE"}
    )

    def work(self, context: Any, armature: Any) -> None:
        from ...scene.match_slot import library_actions

        settings = context.scene.poise_match
        listed = {one.action for one in settings.library}
        fitting = library_actions(armature)
        new = [one for one in fitting if one not in listed]
        if self.all and not fitting:
            raise PoiseError(
                f'No action in the file animates the bones of "{armature.name}". Import or key a walk first.'
            )
        for action in new if self.all else new[:1] or [None]:
            item = settings.library.add()
            item.action = action
            if action:
                item.start, item.end = map(round, action.frame_range)
        settings.active = len(settings.library) - 1


class POISE_OT_remove_from_library(LibraryOperator):
    """Take the highlighted action out of the library. The action itself stays"""

    bl_idname = "poise.remove_from_library"
    bl_label = "Remove from Library"

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        is_empty = not bpy.context.scene.poise_match.library
        return super().why_disabled(armature) or ("The library is empty." if is_empty else None)

    def work(self, context: Any, armature: Any) -> None:
        settings = context.scene.poise_match
        place = min(max(settings.active, 0), len(settings.library) - 1)
        if (action := settings.library[place].action) and action.users == 1 and not action.library:
            action.use_fake_user = True  # or Blender would drop it when the file is saved
        settings.library.remove(place)
        settings.active = max(place - 1, 0)


CLASSES = (POISE_OT_match, POISE_OT_add_to_library, POISE_OT_remove_from_library)
