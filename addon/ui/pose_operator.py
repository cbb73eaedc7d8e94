"""The AutoPose operator: targets from the selected bones and the 3D cursor, adjustable in the redo panel."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatVectorProperty, StringProperty

from ...model_server.errors import PoiseError
from .tool_operator import KeyingOperator

# Always offered in the redo panel, and whether each is held when it is not selected.
MAIN_JOINTS = {"head": False, "hand.L": False, "hand.R": False, "hips": False, "foot.L": True, "foot.R": True}


class PoiseTarget(bpy.types.PropertyGroup):
    """Its name is a role or a bone's name."""

    use: BoolProperty(name="Hold", description="Hold this joint at the position beside it", default=True)
    location: FloatVectorProperty(
        name="Target", description="Where the joint goes, in the world", subtype="XYZ", step=1, precision=2
    )


class PoiseRotation(bpy.types.PropertyGroup):
    """Its name is a role or a bone's name."""

    rotation: FloatVectorProperty(name="Rotation", description="The bone's orientation in the world", subtype="EULER")


class PoisePin(bpy.types.PropertyGroup):
    """Its name is a role or a bone's name."""

    target: StringProperty(name="Object", description="The prop or character to pin to. Empty removes the pin")
    bone: StringProperty(name="Bone", description="The bone of that character")


class POISE_OT_auto_pose(KeyingOperator):
    """Hold the feet and the selected bones' joints where they are, and pose the rest of the body"""

    bl_idname = "poise.auto_pose"
    bl_label = "AutoPose"

    targets: CollectionProperty(
        type=PoiseTarget, name="Targets", description="Joints and their positions", options={"SKIP_SAVE"}
    )
    rotations: CollectionProperty(
        type=PoiseRotation, name="Rotations", description="Bones and their orientations", options={"SKIP_SAVE"}
    )
    look_at: CollectionProperty(
        type=PoiseTarget, name="Look At", description="Points for head, chest or hips to face", options={"SKIP_SAVE"}
    )
    pins: CollectionProperty(
        type=PoisePin, name="Pins", description="Joints and what they are pinned to", options={"SKIP_SAVE"}
    )
    balance: BoolProperty(name="Balance", description="Bring the weight over the feet", options={"SKIP_SAVE"})
    to_cursor: BoolProperty(
        name="To Cursor", description="Send the active bone's joint to the 3D cursor", options={"SKIP_SAVE"}
    )
    repredict: BoolProperty(
        name="Re-predict",
        description="Pose the body afresh from the held joints, instead of keeping as much of the pose as they allow",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.to_cursor:
            return "Send the active bone's joint to the 3D cursor. The body follows; feet and selected joints stay"
        return str(cls.__doc__)

    def work(self, context: Any, armature: Any) -> None:
        from ..api import auto_pose
        from ..scene.rig import Rig

        properties = self.properties
        options = self._options()
        if not (self.targets or any(options.values())):
            self._targets_from_selection(context, armature)
            if not properties.is_property_set("repredict"):  # with every joint in place, keeping the pose does nothing
                self.repredict = not self.to_cursor
        key = self.should_key(armature)
        targets = {target.name: target.location[:] for target in self.targets if target.use}
        if targets or any(options.values()):
            auto_pose(armature, targets, key=key, keep_pose=not self.repredict, balance=self.balance, **options)
            places = _joint_places(Rig.of(armature).with_bones(target.name for target in self.targets))
            for target in self.targets:  # so that ticking a joint holds it where it is now
                if not target.use and target.name in places:
                    target.location = places[target.name]
        else:  # a refusal would close the redo panel, and with it the way to hold another joint
            self.report({"WARNING"}, "No joint is held. Tick at least one")

    def draw(self, _context: Any) -> None:
        layout = self.layout
        column = layout.column(align=True)
        for target in self.targets:
            row = column.split(factor=0.3, align=True)
            row.prop(target, "use", text=target.name, translate=False)
            if target.use:
                row.row(align=True).prop(target, "location", text="")
            else:
                row.label(text="Follows the body")
        for items, name in ((self.rotations, "rotation"), (self.look_at, "location")):
            for item in items:
                row = column.split(factor=0.3, align=True)
                row.label(text=item.name, translate=False)
                row.row(align=True).prop(item, name, text="")
        row = layout.row()
        row.prop(self, "repredict")
        row.prop(self, "balance")
        row.prop(self, "key")

    def _options(self) -> dict[str, Any]:
        from ..scene.anchors import named_anchor

        return {
            "rotations": {item.name: item.rotation[:] for item in self.rotations},
            "look_at": {item.name: item.location[:] for item in self.look_at if item.use},
            "pins": {item.name: named_anchor(item.target, item.bone) if item.target else None for item in self.pins},
        }

    def _targets_from_selection(self, context: Any, armature: Any) -> None:
        from ..scene.rig import Rig

        bones = [bone for bone in context.selected_pose_bones or () if bone.id_data == armature]
        rig = Rig.of(armature).with_bones(bone.name for bone in bones)
        places, selected = _joint_places(rig), [_role(rig, bone) for bone in bones]
        held = {role: True for role in selected if role in places}
        if self.to_cursor:
            active = _role(rig, context.active_pose_bone) if context.active_pose_bone else None
            if active not in places:
                raise PoiseError("No joint of the body is active. In Pose Mode, click a hand, a foot or another bone.")
            places[active], held[active] = context.scene.cursor.location, True
        for role, use in (_main_joints(rig) | held).items():
            target = self.targets.add()
            target.name, target.use, target.location = role, use, places[role][:]


def _main_joints(rig: Any) -> dict[str, bool]:
    if (body := rig.creature) is None:
        return MAIN_JOINTS
    names = body.skeleton.names
    return {names[body.head]: False, "hips": not body.feet} | {names[paw]: True for paw in body.feet}


def _joint_places(rig: Any) -> dict[str, Any]:
    return dict(zip(rig.anatomy.skeleton.names, rig.read(None).motion.positions[0], strict=True))


def _role(rig: Any, bone: Any) -> str | None:
    """None for fingers, props and other bones that AutoPose leaves alone."""
    try:
        return str(rig.role_of(bone.name))
    except PoiseError:
        return None


CLASSES = (PoiseTarget, PoiseRotation, PoisePin, POISE_OT_auto_pose)
