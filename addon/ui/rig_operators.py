"""Operators that find, correct, save and load an armature's mapping."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...model_server.errors import PoiseError
from ..scene import mapping
from .tool_operator import ToolOperator, armature_of

PRESET_FOLDER = "presets/poise_rigs"
BODIES = {
    "AUTO": "Tell from the bones, unless you have chosen before",
    "HUMANOID": "Take this rig for a body with two legs and two arms, which stands upright",
    "CREATURE": "Take this rig for a quadruped or any other creature",
}


class POISE_OT_map_rig(ToolOperator):
    """Find which bone is each joint of the body, and store that in the file"""

    bl_idname = "poise.map_rig"
    bl_label = "Map Rig"

    reset: BoolProperty(name="Forget Corrections", description="Start from the bones alone", options={"SKIP_SAVE"})
    body: EnumProperty(
        name="Body",
        description="What the rig is taken for",
        items=[(name, name.title(), about) for name, about in BODIES.items()],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.body != "AUTO":
            return BODIES[properties.body]
        return (
            "Forget the stored mapping and your corrections, and map afresh" if properties.reset else str(cls.__doc__)
        )

    def work(self, context: Any, armature: Any) -> None:
        if self.reset:
            mapping.detect_again(armature)
        if self.body != "AUTO":
            mapping.choose_kind(armature, self.body.lower())
        elif not self.reset:
            mapping.map_rig(armature)
        _tell(self, armature)


class POISE_OT_assign_bone(ToolOperator):
    """Choose the bone for this joint"""

    bl_idname = "poise.assign_bone"
    bl_label = "Assign Bone"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}

    role: StringProperty(name="Role", description="The joint, such as hand.L", options={"HIDDEN", "SKIP_SAVE"})
    bone: StringProperty(name="Bone", description="Leave it empty for none", options={"SKIP_SAVE"})
    use_active: BoolProperty(
        name="Use the Active Bone", description="Take the bone that was clicked last", options={"HIDDEN", "SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.use_active:
            return f"Use the active bone for {properties.role}"
        doubt = mapping.current(armature_of(context)).rig_map.doubts.get(properties.role)
        return f"{doubt} Choose the bone for {properties.role}" if doubt else f"Choose the bone for {properties.role}"

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        if self.use_active:
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self, title=f"Bone for {self.role}", translate=False)

    def draw(self, context: Any) -> None:
        self.layout.prop_search(self, "bone", armature_of(context).data, "bones", text="")

    def work(self, context: Any, armature: Any) -> None:
        active = armature.data.bones.active
        if self.use_active and active is None:
            raise PoiseError("No bone is active. In Pose Mode, click the bone first.")
        mapping.choose(armature, {self.role: active.name if self.use_active else self.bone})


class POISE_OT_confirm_mapping(ToolOperator):
    """Accept the marked bones as they are"""

    bl_idname = "poise.confirm_mapping"
    bl_label = "Confirm Mapping"

    def work(self, context: Any, armature: Any) -> None:
        rig_map = mapping.current(armature).rig_map
        mapping.choose(armature, {role: rig_map.bones[role] for role in rig_map.doubts})


class _PresetOperator(ToolOperator):
    filename_ext = ".json"

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        if not self.properties.filepath:
            folder = bpy.utils.user_resource("SCRIPTS", path=PRESET_FOLDER, create=True)
            self.filepath = str(Path(folder) / f"{bpy.path.clean_name(armature_of(context).name)}.json")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        if not self.filepath:
            raise PoiseError("No preset file was given. Choose one.")
        return Path(bpy.path.abspath(self.filepath))


class POISE_OT_save_rig_preset(_PresetOperator, ExportHelper):
    """Save this mapping as a file, for other rigs with the same bone names"""

    bl_idname = "poise.save_rig_preset"
    bl_label = "Save Rig Preset"
    bl_options: ClassVar[set[str]] = set()

    filter_glob: StringProperty(description="The files to list", default="*.json", options={"HIDDEN"})

    def work(self, context: Any, armature: Any) -> None:
        mapping.save_preset(armature, self.path())
        self.report({"INFO"}, f"Saved {self.path().name}")


class POISE_OT_load_rig_preset(_PresetOperator, ImportHelper):
    """Take the mapping from a preset file"""

    bl_idname = "poise.load_rig_preset"
    bl_label = "Load Rig Preset"
    bl_options: ClassVar = {"UNDO"}

    filter_glob: StringProperty(description="The files to list", default="*.json", options={"HIDDEN"})

    def work(self, context: Any, armature: Any) -> None:
        if lacking := mapping.load_preset(armature, self.path()):
            self.report({"WARNING"}, f"This rig lacks the preset's bones for {', '.join(lacking)}")
        else:
            _tell(self, armature)


def _tell(operator: bpy.types.Operator, armature: Any) -> None:
    rig_map = mapping.current(armature).rig_map
    if rig_map.problem:
        operator.report({"WARNING"}, rig_map.problem)
    elif rig_map.doubts:
        operator.report({"WARNING"}, f"Mapped {len(rig_map.bones)} bones. Check {', '.join(rig_map.doubts)}")
    else:
        operator.report({"INFO"}, f"Mapped {len(rig_map.bones)} bones")


CLASSES = (
    POISE_OT_map_rig,
    POISE_OT_assign_bone,
    POISE_OT_confirm_mapping,
    POISE_OT_save_rig_preset,
    POISE_OT_load_rig_preset,
)
