"""The Poise submenu of the Pose and Object menus. F3 finds only operators that are in a menu."""

from typing import Any

import bpy

from . import (
    capturing,
    faces,
    follow_through,
    generating,
    inbetweening,
    link,
    matching,
    previews,
    ragdolls,
    terrain,
    weight,
    workflow,
)

# Each lists its MODULES to register, and the operators of its MENU.
TOPICS = (
    inbetweening,
    generating,
    matching,
    capturing,
    workflow,
    weight,
    follow_through,
    terrain,
    ragdolls,
    faces,
    link,
    previews,
)
PARENTS = ("VIEW3D_MT_pose", "VIEW3D_MT_object")
# As in the sidebar.
SUBMENUS: dict[str, list[tuple[str, ...]]] = {
    "Rig": [("map_rig", "new_action", "retarget"), ("set_limb", "learn_from_actions", "forget_learned")],
    "Pose": [
        ("start_tool", "repredict", "mirror_pose", "shape_hand"),
        ("hold_bones", "release_all", "forget_held"),
        ("pin", "snap_to_pins", "follow_pins"),
    ],
    "Animate": [inbetweening.MENU, generating.MENU, matching.MENU, capturing.MENU],
    "Physics": [topic.MENU for topic in (weight, follow_through, terrain, ragdolls)],
    "Face": [faces.MENU],
    "Link": [link.MENU],
    "Previews": [previews.MENU],
    "Keys and Passes": [("update", "revert", "keep_result"), workflow.MENU],
}


def _submenu(title: str) -> type:
    def draw(menu: Any, _context: Any) -> None:
        menu.layout.operator_context = "INVOKE_REGION_WIN"  # so that long work shows its progress
        for section in SUBMENUS[title]:
            menu.layout.separator()
            for name in section:
                menu.layout.operator(f"poise.{name}")

    return type(f"POISE_MT_{title.split()[-1].lower()}", (bpy.types.Menu,), {"bl_label": title, "draw": draw})


SUBMENU_CLASSES = tuple(map(_submenu, SUBMENUS))


class POISE_MT_tools(bpy.types.Menu):
    bl_label = "Poise"

    def draw(self, _context: Any) -> None:
        layout = self.layout
        layout.operator("poise.auto_pose")
        layout.operator("poise.auto_pose", text="Send Joint to Cursor").to_cursor = True
        layout.separator()
        for submenu in SUBMENU_CLASSES:
            layout.menu(submenu.__name__)


def _draw_entry(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu(POISE_MT_tools.__name__)


CLASSES = (*SUBMENU_CLASSES, POISE_MT_tools)


def register() -> None:
    for parent in PARENTS:
        getattr(bpy.types, parent).append(_draw_entry)


def unregister() -> None:
    for parent in PARENTS:
        getattr(bpy.types, parent).remove(_draw_entry)
