"""The Physics panel."""

from typing import Any

from ....model_server.errors import PoiseError
from ....model_server.physics.parts import MASS_PARTS, SIDED
from ...scene.weight_records import in_scene, intervals_of, masses_of
from ..panels import OPEN, SidebarPanel, check_boxes, fields, frame_range, main_button, paragraph, section
from ..previews.panel import draw_ghost_controls
from ..tool_operator import armature_of
from .settings import field_of, title


class POISE_PT_physics(SidebarPanel):
    bl_label = "Physics"
    bl_order = 30
    bl_options = OPEN

    def fill(self, layout: Any, context: Any) -> None:
        draw_ghost_controls(layout, context, main_button(layout, "poise.physics", "Apply Physics", "PHYSICS"))
        if options := section(layout, "physics", "Physics Options"):
            fields(options, context.scene.poise, "strength", "floor")
            frame_range(options, context.scene.poise)
            for name, draw in (("Style", _style), ("Timing", _timing), ("Mass", _mass), ("Supports", _supports)):
                if body := section(options, f"physics_{name.lower()}", name):
                    try:
                        draw(body, context)
                    except PoiseError as refusal:
                        box = body.box()
                        box.alert = True
                        paragraph(box, context, str(refusal))


def _style(layout: Any, context: Any) -> None:
    for names in (("flight", "spin", "force", "balance", "compensation"), ("hang_time", "impact"), ("friction",)):
        fields(layout, context.scene.poise_physics, *names)


def _timing(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.operator("poise.check_physics", text="Check", icon="VIEWZOOM")
    row.operator("poise.fix_timing", icon="TIME")
    layout.prop(context.scene.poise_physics, "height")
    row = layout.row(align=True)
    row.operator("poise.set_jump_height", text="Get Timing").apply = False
    row.operator("poise.set_jump_height", text="Set Height")


def _mass(layout: Any, context: Any) -> None:
    armature, settings = armature_of(context), context.scene.poise_physics
    row = layout.row(align=True)
    row.operator("poise.weigh", text="From Skeleton").source = "SKELETON"
    row.operator("poise.weigh", text="From Mesh").source = "MESH"
    masses = masses_of(armature)
    check_boxes(layout, settings, "life_size")
    if masses.parts:
        layout.prop(settings, "mass")
        column = layout.column(align=True)
        for part in MASS_PARTS:
            if part in masses.parts and "." not in part:
                column.prop(settings, field_of(part))
        for part in (part for part in masses.parts if part not in MASS_PARTS):  # a creature's limbs
            edit = column.operator("poise.set_mass", text=f"{title(part)}: {masses.parts[part]:.3g} kg")
            edit.part, edit.kilograms = part, masses.parts[part]
        for part in (part for part in SIDED if f"{part}.L" in masses.parts):
            split = column.split(factor=0.42, align=True)
            split.use_property_split, split.alignment = False, "RIGHT"
            split.label(text=f"{title(part)} L, R ")
            row = split.row(align=True)
            for side in "LR":
                row.prop(settings, field_of(f"{part}.{side}"), text="")
    for prop in (*masses.props, *intervals_of(armature).props):
        frames = "" if prop.start is None else f", {_frames(armature, prop)}"
        row = layout.row(align=True)
        row.label(text=f"{prop.name}: {prop.shape.kilograms:.3g} kg, {title(prop.role)}{frames}", translate=False)
        row.operator("poise.drop_prop", text="", icon="X").prop = prop.name
    layout.operator("poise.hold_prop", icon="ADD")


def _supports(layout: Any, context: Any) -> None:
    armature = armature_of(context)
    layout.prop(context.scene.poise_physics, "support")
    row = layout.row(align=True)
    row.operator("poise.set_support", text="Held").supported = True
    row.operator("poise.set_support", text="In the Air").supported = False
    layout.operator("poise.clear_supports", text="Clear All")
    for item in intervals_of(armature).supports:
        row = layout.row(align=True)
        row.label(text=f"{title(item.part)} {'held' if item.supported else 'in the air'}, {_frames(armature, item)}")
        clear = row.operator("poise.clear_supports", text="", icon="X")
        clear.part, (clear.start, clear.end) = item.part, in_scene(armature, item)


def _frames(armature: Any, item: Any) -> str:
    return "{:g} to {:g}".format(*in_scene(armature, item))


CLASSES = (POISE_PT_physics,)
