"""What previews show, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

VERSION = 1
EDITORS = ("VIEW_3D", "DOPESHEET_EDITOR", "GRAPH_EDITOR", "NLA_EDITOR")
PREVIEWS = {
    "trails": ("Trails", "Draw the paths of joints, with a dot on each frame and a diamond on each key pose"),
    "onion_skins": ("Onion Skins", "Show the character on earlier and later frames"),
    "ghost": ("Ghost", "Show what Apply Physics would give, and follow your edits. Your keys do not change"),
    "balance": ("Balance", "Draw the centre of mass, its arc and the area that supports the body"),
    "strip": ("Timeline Strip", "Mark flight, support, imbalance, impossible frames and contacts in the timeline"),
}
GROUPS = (
    ("HANDS", "Hands", "Both wrists"),
    ("FEET", "Feet", "Both ankles"),
    ("HIPS", "Hips", "The hips"),
    ("ELBOWS", "Elbows", "Both elbows"),
    ("KNEES", "Knees", "Both knees"),
    ("HEAD", "Head", "The base of the skull"),
    ("SELECTED", "Selected Bones", "Whichever bones are selected in Pose Mode"),
)
ONION_MODES = (
    ("FRAMES", "Frames", "Evenly spaced frames, which show the motion's spacing"),
    ("KEY_POSES", "Key Poses", "Your nearest key poses"),
)


def redraw(*, editors: tuple[str, ...] = EDITORS, only_sidebars: bool = False) -> None:
    for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
        for region in area.regions if area.type in editors else ():
            if region.type == "UI" or (region.type == "WINDOW" and not only_sidebars):
                region.tag_redraw()


def is_any_shown(scene: Any) -> bool:
    options = scene.poise_previews
    return options.version <= VERSION and any(getattr(options, f"show_{name}") for name in PREVIEWS)


def _changed(settings: Any, _context: Any) -> None:
    settings.version = max(settings.version, VERSION)
    redraw()


def _option(kind: Any, name: str, description: str, **details: Any) -> Any:
    return kind(name=name, description=description, update=_changed, **{"options": set(), **details})


def _colour(name: str, description: str, default: tuple[float, float, float]) -> Any:
    return _option(FloatVectorProperty, name, description, subtype="COLOR_GAMMA", min=0, max=1, default=default)


def _opacity(description: str, default: float) -> Any:
    return _option(FloatProperty, "Opacity", description, subtype="FACTOR", min=0.05, max=1, default=default)


class PoisePreviewSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings; zero until one is changed", options={"HIDDEN"})
    show_trails: _option(BoolProperty, *PREVIEWS["trails"])
    show_onion_skins: _option(BoolProperty, *PREVIEWS["onion_skins"])
    show_ghost: _option(BoolProperty, *PREVIEWS["ghost"])
    show_balance: _option(BoolProperty, *PREVIEWS["balance"])
    show_strip: _option(BoolProperty, *PREVIEWS["strip"])
    before_colour: _colour("Earlier", "Colour of trails and onion skins before this frame", (1.0, 0.42, 0.36))
    after_colour: _colour("Later", "Colour of trails and onion skins after this frame", (0.36, 0.66, 1.0))

    trail_groups: _option(
        EnumProperty,
        "Joints",
        "The joints that leave trails",
        items=GROUPS,
        default={"HANDS", "FEET"},
        options={"ENUM_FLAG"},
    )
    trail_joints: CollectionProperty(type=bpy.types.PropertyGroup, description="More bones that leave trails")
    trail_before: _option(
        IntProperty, "Before", "Frames of trails and arcs before this one", min=0, max=500, default=24
    )
    trail_after: _option(IntProperty, "After", "Frames of trails and arcs after this one", min=0, max=500, default=24)
    trail_numbers: _option(BoolProperty, "Frame Numbers", "Number the key poses on the highest trail", default=True)

    onion_mode: _option(EnumProperty, "Show", "Which frames get an onion skin", items=ONION_MODES)
    onion_before: _option(IntProperty, "Before", "Onion skins before this frame", min=0, max=10, default=2)
    onion_after: _option(IntProperty, "After", "Onion skins after this frame", min=0, max=10, default=2)
    onion_step: _option(IntProperty, "Step", "Frames from one onion skin to the next", min=1, max=100, default=4)
    onion_opacity: _opacity("Opacity of the nearest onion skins", 0.35)

    ghost_colour: _colour("Colour", "Colour of the ghost and of its arc", (0.8, 0.52, 1.0))
    ghost_opacity: _opacity("Opacity of the ghost", 0.5)
    ghost_shift: _option(
        FloatProperty, "Beside", "Draw the ghost this far to the right of the character", subtype="DISTANCE", step=10
    )

    balance_arc: _option(BoolProperty, "Arc", "Draw the path of the centre of mass", default=True)
    balance_support: _option(
        BoolProperty, "Support", "Draw the support area, and where the weight presses on the ground", default=True
    )
    balance_force: _option(BoolProperty, "Ground Force", "Draw the ground's push as an arrow, in body weights")


CLASSES = (PoisePreviewSettings,)


def register() -> None:
    bpy.types.Scene.poise_previews = PointerProperty(type=PoisePreviewSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_previews
