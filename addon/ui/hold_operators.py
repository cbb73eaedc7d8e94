"""Operators that change what is held or pinned, and that pose the body from it."""

from dataclasses import replace
from typing import Any, ClassVar

from bpy.props import EnumProperty, StringProperty

from ...model_server.errors import PoiseError
from ..scene import mapping
from ..scene.handles import AIM, BODY, POINT, Handle, is_paw
from .pose_tool import state
from .tool_operator import ToolOperator, armature_of, selected_bones

PINNABLE = [
    (handle.name, handle.label, "Turn to face the prop" if handle.kind == AIM else "Keep this point on the prop")
    for handle in BODY
    if handle.kind in (POINT, AIM)
]


class _StanceOperator(ToolOperator):
    def work(self, context: Any, armature: Any) -> None:
        from ..scene.stance import Stance

        self.change(context, Stance.of(armature, bones=self.bones(context, armature)))

    def bones(self, context: Any, armature: Any) -> list[str]:
        return []

    def change(self, context: Any, stance: Any) -> None:
        raise NotImplementedError


def _pose(stance: Any, held: Any, *, keep_pose: bool = True) -> None:
    from ..scene.posing import pose_to_held
    from ..scene.stance import is_auto_keying

    pose_to_held(stance, held, key=is_auto_keying(stance.rig.armature), keep_pose=keep_pose)


class POISE_OT_hold_bones(_StanceOperator):
    """Keep the selected bones where they are and as they are turned, while the rest of the body is posed"""

    bl_idname = "poise.hold_bones"
    bl_label = "Hold Selected Bones"

    def bones(self, context: Any, armature: Any) -> list[str]:
        return selected_bones(context, armature)

    def change(self, context: Any, stance: Any) -> None:
        from ..scene.posing import handles_of_bones

        if not (handles := handles_of_bones(stance, self.bones(context, stance.rig.armature))):
            raise PoiseError("No bone of the body is selected. In Pose Mode, select the bones that you have posed.")
        stance.hold(stance.held.holding(handles))


class POISE_OT_release_all(_StanceOperator):
    """Release everything that is held or pinned in this pose. The pose does not change"""

    bl_idname = "poise.release_all"
    bl_label = "Release All"

    def change(self, context: Any, stance: Any) -> None:
        stance.hold(stance.held.releasing(stance.held.handles))


class POISE_OT_forget_held(ToolOperator):
    """Forget what is held or pinned in every pose of this action"""

    bl_idname = "poise.forget_held"
    bl_label = "Forget Held Points"

    def work(self, context: Any, armature: Any) -> None:
        from ..scene.held import erase

        erase(armature)


class POISE_OT_repredict(_StanceOperator):
    """Pose the body afresh from the held points alone"""

    bl_idname = "poise.repredict"
    bl_label = "Re-predict"

    def change(self, context: Any, stance: Any) -> None:
        _pose(stance, stance.held, keep_pose=False)


class POISE_OT_toggle_balance(_StanceOperator):
    """In this pose, keep the weight over the feet"""

    bl_idname = "poise.toggle_balance"
    bl_label = "Balance"

    def change(self, context: Any, stance: Any) -> None:
        held = replace(stance.held, balance=not stance.held.balance)
        if held.balance:  # now, so that the next drag does not start with a jump
            _pose(stance, held)
        else:
            stance.hold(held)


class POISE_OT_snap_to_pins(_StanceOperator):
    """Bring the pinned points to where their props are on this frame"""

    bl_idname = "poise.snap_to_pins"
    bl_label = "Snap to Pins"

    def change(self, context: Any, stance: Any) -> None:
        if not stance.held.pins:
            raise PoiseError("Nothing is pinned in this pose. Pin a point to a prop first.")
        _pose(stance, stance.held)


def _creature_joints(_operator: Any, context: Any, _typed: str) -> list[str]:
    """Paws first. A humanoid has none."""
    try:
        stored = mapping.current(armature_of(context))
    except PoiseError:
        return []
    names = [role for role in stored.rig_map.bones if role != "root"] if stored.is_creature else []
    return sorted(names, key=lambda role: not is_paw(role))


class POISE_OT_pin(_StanceOperator):
    """Fix a point, where it is now, to a prop or to another character's bone. A direction turns to face it"""

    bl_idname = "poise.pin"
    bl_label = "Pin"
    bl_options: ClassVar = {"UNDO"}

    handle: EnumProperty(name="Point", description="What to pin", items=PINNABLE, default="point:hand.R")
    joint: StringProperty(
        name="Joint",
        description="A creature's joint to pin, in place of Point",
        search=_creature_joints,
        options={"SKIP_SAVE"},
    )
    target: StringProperty(name="To", description="The prop or the other character")
    bone: StringProperty(name="Bone", description="The other character's bone", options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> set[Any]:
        touched = Handle.named(state.active)
        touched = touched if touched.kind == AIM else Handle(POINT, touched.role)
        if touched in BODY:
            self.handle = touched.name
        if joints := _creature_joints(self, context, ""):
            self.joint = touched.role if touched.role in joints and touched.kind == POINT else joints[0]
        others = [other for other in context.selected_objects if context.object not in (other, other.parent)]
        self.target = others[0].name if others else self.target
        return context.window_manager.invoke_props_dialog(self, confirm_text="Pin")

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "joint" if _creature_joints(self, context, "") else "handle")
        layout.prop_search(self, "target", context.scene, "objects")
        if (owner := context.scene.objects.get(self.target)) and owner.pose:
            layout.prop_search(self, "bone", owner.pose, "bones")

    def change(self, context: Any, stance: Any) -> None:
        from ..scene.anchors import named_anchor
        from ..scene.posing import with_pin

        handle = Handle(POINT, self.joint) if self.joint else Handle.named(self.handle)
        handle = handle._replace(role=stance.rig.role_of(handle.role))  # refuses a joint that the rig lacks
        held = with_pin(stance, stance.sample.motion, stance.held, handle, named_anchor(self.target, self.bone))
        if handle.kind == AIM:
            _pose(stance, held)
        else:
            stance.hold(held)


class POISE_OT_unpin(_StanceOperator):
    """Let go of the prop from this pose on. The point stays held"""

    bl_idname = "poise.unpin"
    bl_label = "Unpin"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}

    handle: StringProperty(name="Handle", description='Such as "point:hand.L"')

    def change(self, context: Any, stance: Any) -> None:
        if (handle := Handle.named(self.handle)) in stance.held.pins:
            stance.hold(stance.held.pinning(handle, None))


CLASSES = (
    POISE_OT_hold_bones,
    POISE_OT_release_all,
    POISE_OT_forget_held,
    POISE_OT_repredict,
    POISE_OT_toggle_balance,
    POISE_OT_snap_to_pins,
    POISE_OT_pin,
    POISE_OT_unpin,
)
