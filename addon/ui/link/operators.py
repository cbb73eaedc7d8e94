"""The operators of the link. Starting and stopping make no undo step, since undo does not reach the link."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import IntProperty, StringProperty

from ....model_server.errors import PoiseError
from ....model_server.link.files import file_stems
from ....model_server.steps import Steps
from ...scene.requirements import why_not_posable
from ..job_operator import JobOperator
from ..tool_operator import ToolOperator, armature_of
from . import settings, watcher
from .settings import linked, operator_option
from .watcher import watch


def _given(operator: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(operator, name) for name in names if operator.properties.is_property_set(name)}


class LinkOperator(ToolOperator):
    """These work on the scene, whichever object is active."""

    bl_options: ClassVar = set()

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason.removesuffix("."))
        return reason is None


class StartOperator(LinkOperator):
    """With no character linked yet, it links the active one."""

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        has_character = linked(context.scene) or armature_of(context)
        return settings.why_unreadable(context.scene) or (None if has_character else "Select a character's armature.")

    def start(self) -> None:
        raise NotImplementedError

    def work(self, context: Any, armature: Any) -> None:
        from ...api import link_character, unlink_character

        if linked(context.scene):
            return self.start()
        link_character(armature)
        try:
            self.start()
        except PoiseError:
            unlink_character(armature)
            raise
        if bpy.ops.ed.undo_push.poll():  # or the first undo would unlink it
            bpy.ops.ed.undo_push(message="Link Character")


class POISE_OT_start_link(StartOperator):
    """Write every linked character into the engine's folder, now and after each edit"""

    bl_idname = "poise.start_link"
    bl_label = "Start Live Link"

    folder: StringProperty(
        name="Folder",
        description="A folder inside the engine's project",
        subtype="DIR_PATH",
        options={"SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    engine: operator_option("engine")
    format: operator_option("format")
    root_motion: operator_option("root_motion")
    meshes: operator_option("meshes")

    def start(self) -> None:
        from ...api import start_link

        start_link(**_given(self, "folder", "engine", "format", "root_motion", "meshes"))


class POISE_OT_start_stream(StartOperator):
    """Send the pose and the face that you see to VMC receivers, while you pose, scrub or play"""

    bl_idname = "poise.start_stream"
    bl_label = "Start Stream"

    host: operator_option("host")
    face: operator_option("face")

    def start(self) -> None:
        from ...api import start_stream

        start_stream(**_given(self, "host", "face"))


class POISE_OT_stop_link(LinkOperator):
    """Stop writing files, and stop the stream. The files stay"""

    bl_idname = "poise.stop_link"
    bl_label = "Stop Live Link"

    @classmethod
    def why_not(cls, _context: Any) -> str | None:
        return None if watch.sender or watch.stream else "The link is off."

    def work(self, _context: Any, _armature: Any) -> None:
        watcher.stop()


class POISE_OT_stop_stream(LinkOperator):
    """Stop sending poses to the VMC receivers"""

    bl_idname = "poise.stop_stream"
    bl_label = "Stop Stream"

    @classmethod
    def why_not(cls, _context: Any) -> str | None:
        return None if watch.stream else "The stream is off."

    def work(self, _context: Any, _armature: Any) -> None:
        watcher.stop_streaming()


class POISE_OT_send_link(LinkOperator):
    """Make the linked characters' files again, without waiting for an edit"""

    bl_idname = "poise.send_link"
    bl_label = "Send Now"

    @classmethod
    def why_not(cls, _context: Any) -> str | None:
        return None if watch.sender else "The link is off. Start it first."

    def invoke(self, _context: Any, _event: Any) -> set[Any]:
        watcher.resend()
        return {"FINISHED"}

    def work(self, _context: Any, _armature: Any) -> None:
        from ...api import send_link

        send_link()


class POISE_OT_link_character(LinkOperator):
    """Add the active character to those that the link and the stream send"""

    bl_idname = "poise.link_character"
    bl_label = "Link Character"
    bl_options: ClassVar = {"UNDO"}

    port: IntProperty(name="Port", description="The UDP port of its VMC receiver", options={"SKIP_SAVE"})

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        if (armature := armature_of(context)) is None:
            return "Select a character's armature."
        if armature in dict(linked(context.scene)):
            return f'"{armature.name}" is linked already. Select another character.'
        return settings.why_unreadable(context.scene) or why_not_posable(armature)

    def work(self, _context: Any, armature: Any) -> None:
        from ...api import link_character

        link_character(armature, **_given(self, "port"))


class POISE_OT_unlink_character(LinkOperator):
    """Stop sending this character. Its file stays"""

    bl_idname = "poise.unlink_character"
    bl_label = "Unlink Character"
    bl_options: ClassVar = {"UNDO"}

    character: StringProperty(
        name="Character", description="The armature's name; the active one by default", options={"SKIP_SAVE"}
    )

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return settings.why_unreadable(context.scene) or (None if linked(context.scene) else "No character is linked.")

    def work(self, context: Any, armature: Any) -> None:
        from ...api import unlink_character

        named = {one.name: one for one, _ in linked(context.scene)}
        unlink_character(named.get(self.character) if self.character else armature)


class POISE_OT_export(JobOperator):
    """Write the active character and its animation to one .glb or .fbx file for a game engine"""

    bl_idname = "poise.export"
    bl_label = "Export"
    bl_options: ClassVar = set()

    filepath: StringProperty(
        name="File", description="Where to write; it ends in .glb or .fbx", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )
    filter_glob: StringProperty(description="The files to list", default="*.glb;*.fbx", options={"HIDDEN"})
    start: IntProperty(name="Start", description="First frame to write", options={"SKIP_SAVE"})
    end: IntProperty(name="End", description="Last frame to write", options={"SKIP_SAVE"})
    engine: operator_option("engine")
    root_motion: operator_option("root_motion")
    meshes: operator_option("meshes")

    OPTIONS: ClassVar = ("start", "end", "engine", "root_motion", "meshes")
    _is_browsing = False

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return super().invoke(context, event)
        scene, options = context.scene, context.scene.poise_link
        self.start, self.end = scene.frame_start, scene.frame_end
        self.engine, self.root_motion, self.meshes = options.engine, options.root_motion, options.meshes
        name = f"{file_stems([armature_of(context).name])[0]}.{settings.preset_of(scene).format}"
        self.filepath, self._is_browsing = str(Path(bpy.path.abspath(options.folder or "//"), name)), True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if not self._is_browsing:
            super().cancel(context)

    def execute(self, context: Any) -> set[Any]:
        if not self._is_browsing:
            return super().execute(context)
        try:  # anew, since an operator that comes from the file browser cannot go on to show progress
            bpy.ops.poise.export("INVOKE_DEFAULT", filepath=self.filepath, **_given(self, *self.OPTIONS))
        except RuntimeError as refusal:
            self.report({"ERROR"}, str(refusal).removeprefix("Error: ").strip())
        return {"FINISHED"}

    def steps(self, _context: Any, armature: Any) -> Steps[Any]:
        from ...api.linking import export_steps

        return export_steps(armature, self.filepath, **_given(self, *self.OPTIONS))

    def done(self, result: Any) -> None:
        self.report({"WARNING" if result.notes else "INFO"}, " ".join((f'Wrote "{result.path}".', *result.notes)))


CLASSES = (
    POISE_OT_start_link,
    POISE_OT_send_link,
    POISE_OT_stop_link,
    POISE_OT_link_character,
    POISE_OT_unlink_character,
    POISE_OT_start_stream,
    POISE_OT_stop_stream,
    POISE_OT_export,
)
