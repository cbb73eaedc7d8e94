"""The modal operator behind a handle. It only passes events on to a `Gesture` and a `Drag`."""

import math
from typing import Any, ClassVar

from bpy.props import BoolProperty, FloatVectorProperty, StringProperty

from ...model_server.errors import PoiseError
from ..scene.handles import TIP, TURN, Handle
from .pose_tool import state
from .tool_operator import ToolOperator, armature_of, redraw_editors

SETTLE_AFTER = 0.15  # seconds of rest before a control rig is landed exactly
CONFIRM, CANCEL = ("LEFTMOUSE", "RET", "NUMPAD_ENTER", "SPACE"), ("RIGHTMOUSE", "ESC", "WINDOW_DEACTIVATE")
MODIFIERS = ("LEFT_SHIFT", "RIGHT_SHIFT", "LEFT_CTRL", "RIGHT_CTRL")
MOVE_HINTS = (("EVENT_X", "EVENT_Y", "EVENT_Z", "Axis"), ("EVENT_SHIFT", "EVENT_X", "EVENT_Y", "EVENT_Z", "Plane"))
TURN_HINTS = (MOVE_HINTS[0], ("EVENT_R", "Trackball"))
HINTS = (("MOUSE_LMB", "Confirm"), ("MOUSE_RMB", "Cancel"), ("EVENT_SHIFT", "Precision"), ("EVENT_CTRL", "Snap"))


class POISE_OT_drag_handle(ToolOperator):
    """Drag a handle, and the whole body follows. Click to hold or release it"""

    bl_idname = "poise.drag_handle"
    bl_label = "Drag AutoPose Handle"
    bl_options: ClassVar = {"UNDO", "BLOCKING", "INTERNAL"}

    handle: StringProperty(name="Handle", description='Such as "point:hand.L" or "aim:head"', options={"SKIP_SAVE"})
    shift: FloatVectorProperty(name="Move", description="In the world", subtype="TRANSLATION", options={"SKIP_SAVE"})
    rotation: FloatVectorProperty(name="Turn", description="Axis times angle, in the world", options={"SKIP_SAVE"})
    turn: BoolProperty(name="Turn", description="Turn the joint under the mouse", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        import numpy as np

        from ..scene.stance import is_auto_keying
        from ..viewport.drag import start_drag

        drag = start_drag(armature, Handle.named(self.handle))
        drag.step(np.array(self.shift), np.array(self.rotation))
        drag.finish(key=is_auto_keying(armature))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .pose_overlay import pick_at

        pick = pick_at(context, state, _mouse(event)) if context.region_data else None
        if pick is None:
            return {"PASS_THROUGH"}
        turns = self.turn and pick.handle.kind != TIP
        self.pick = pick._replace(handle=Handle(TURN, pick.handle.role)) if turns else pick
        self.pressed_at, self.button, self.has_moved = _mouse(event), event.type, False
        state.active = self.pick.handle.name
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        outcome = "CANCELLED"
        try:
            outcome = self._respond(context, event)
        except PoiseError as refusal:
            self.report({"ERROR"}, str(refusal))
        finally:
            if outcome == "CANCELLED":
                self.cancel(context)
        return {outcome}

    def cancel(self, context: Any) -> None:
        if state.drag:
            state.drag.cancel()
        self._end(context)

    def _respond(self, context: Any, event: Any) -> str:
        by_mouse = self.button.endswith("MOUSE")
        if event.type in CANCEL and event.value != "RELEASE":
            return "CANCELLED"
        if event.type in CONFIRM and event.value == ("RELEASE" if by_mouse and event.type == self.button else "PRESS"):
            self._confirm(context, by_mouse)
            return "FINISHED"
        if not state.drag:
            threshold = context.preferences.inputs.drag_threshold_mouse * context.preferences.system.ui_scale
            if by_mouse and math.dist(_mouse(event), self.pressed_at) <= threshold and not event.ascii:
                return "RUNNING_MODAL"
            self._begin(context)
        if event.type == "TIMER":
            self._rest()
        elif self._steer(event):
            state.drag.step(state.gesture.shift(), state.gesture.rotation())
            self.has_moved = True
            context.area.header_text_set(f"{state.drag.handle.label}   {state.gesture.describe()}")
            context.area.tag_redraw()
        return "RUNNING_MODAL"

    def _begin(self, context: Any) -> None:
        import numpy as np

        from ..viewport.drag import start_drag
        from ..viewport.gesture import Gesture
        from .canvas import view_of

        drag, turns = start_drag(armature_of(context), self.pick.handle), self.pick.handle.kind == TURN
        increment = 10.0 ** math.floor(math.log10(drag.stance.rig.anatomy.leg_length * 0.3))
        mouse = np.array(self.pressed_at)
        state.gesture = Gesture(view_of(context), drag.origin, drag.axes, mouse, turns=turns, increment=increment)
        state.gesture.axis, state.gesture.is_local = self.pick.axis, self.pick.axis is not None
        state.drag = drag
        manager = context.window_manager
        state.ending.callback(manager.event_timer_remove, manager.event_timer_add(SETTLE_AFTER, window=context.window))
        state.ending.callback(context.area.header_text_set, None)
        state.ending.callback(context.workspace.status_text_set, None)
        context.workspace.status_text_set(lambda bar, _: _draw_hints(bar.layout, turns))

    def _steer(self, event: Any) -> bool:
        """Whether the event changes the gesture."""
        import numpy as np

        gesture, is_press = state.gesture, event.value == "PRESS"
        if event.type == "MOUSEMOVE" or event.type in MODIFIERS:
            gesture.follow(np.array(_mouse(event)), precise=event.shift, snap=event.ctrl)
        elif is_press and event.type in ("X", "Y", "Z") and not event.is_repeat:
            gesture.constrain("XYZ".index(event.type), plane=event.shift)
        elif is_press and event.type == "R" and not event.is_repeat:
            gesture.toggle_trackball()
        elif is_press and (event.type == "BACK_SPACE" or (event.ascii and event.ascii in "0123456789.-")):
            gesture.type("\b" if event.type == "BACK_SPACE" else event.ascii)
        else:
            return False
        return True

    def _rest(self) -> None:
        if not (self.has_moved or state.drag.is_settled):
            state.drag.settle()
        self.has_moved = False

    def _confirm(self, context: Any, by_mouse: bool) -> None:
        from ..scene.stance import Stance, is_auto_keying
        from ..viewport.survey import survey

        armature = armature_of(context)
        if state.drag:
            state.drag.finish(key=is_auto_keying(armature))
        elif by_mouse and self.pick.axis is None:
            stance = Stance.of(armature)
            stance.hold(stance.held.toggling(self.pick.handle))
        self._end(context)
        survey(armature)  # now, so that the handles are never drawn where they were

    def _end(self, context: Any) -> None:
        _forget_drag()
        redraw_editors(context)


def _forget_drag() -> None:
    state.ending.close()
    state.drag = state.gesture = state.hovered = None


def _mouse(event: Any) -> tuple[float, float]:
    return float(event.mouse_region_x), float(event.mouse_region_y)


def _draw_hints(layout: Any, turns: bool) -> None:
    for *icons, text in (*HINTS, *(TURN_HINTS if turns else MOVE_HINTS)):
        row = layout.row(align=True)
        for icon in icons:
            row.label(text="", icon=icon)
            if icon == "EVENT_CTRL":  # its icon is wider than the others
                row.separator(factor=2)
        row.label(text=text)


CLASSES = (POISE_OT_drag_handle,)


def unregister() -> None:
    """Blender drops a running operator with its class, and does not cancel it."""
    if state.drag:
        state.drag.cancel()
    _forget_drag()
