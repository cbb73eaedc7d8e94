"""Finds all that Poise has in Blender by asking Blender and Python, so that a new tool is covered without a list.

The window checks use it too, where the package has another name.
"""

import gc
import sys
from functools import partial
from types import FunctionType, MethodType

import bpy


def is_ours(thing):
    thing = thing.func if isinstance(thing, partial) else thing
    return "poise.addon." in str(getattr(thing, "__module__", ""))


def subclasses(base):
    return {found for child in type.__subclasses__(base) for found in (child, *subclasses(child))}


def classes(base=bpy.types.bpy_struct):
    found = (one for one in subclasses(base) if is_ours(one) and "bl_rna" in vars(one))
    return sorted(found, key=lambda one: one.__name__)


def operator_named(idname):
    family, _, name = idname.partition(".")
    return getattr(getattr(bpy.ops, family), name)


def operators(base=bpy.types.Operator):
    return {one.bl_idname: operator_named(one.bl_idname) for one in classes(base)}


def added_properties():
    """Those that Poise adds to Blender's own types, by their paths such as Scene.poise."""
    owners = (*subclasses(bpy.types.ID), bpy.types.PoseBone, bpy.types.Bone)
    return {
        f"{owner.__name__}.{one.identifier}": one
        for owner in owners
        for one in owner.bl_rna.properties
        if one.is_runtime and "poise" in one.identifier and one.identifier not in owner.bl_rna.base.properties
    }


def own_properties(struct):
    return [one for one in struct.properties if one.is_runtime]


def remembered():
    """The modules' variables that hold something, such as caches. Constants are in capitals."""
    modules = {name: module for name, module in sys.modules.items() if "poise.addon." in name}
    return [
        f"{name}.{variable}"
        for name, module in modules.items()
        for variable, value in vars(module).items()
        if variable.islower() and not variable.startswith("__") and isinstance(value, dict | list | set) and value
    ]


def traces():
    """By kind, leaving out the kinds of which there are none."""
    gc.collect()
    everything = gc.get_objects()  # Blender lists neither timers nor draw handlers, but it holds on to them
    functions = [one for one in everything if type(one) in (FunctionType, MethodType, partial) and is_ours(one)]
    events = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    keymaps = [keymap for config in bpy.context.window_manager.keyconfigs for keymap in config.keymaps]
    extended = [getattr(one, "draw", None) for kind in ("Menu", "Panel", "Header") for one in _of_kind(kind)]
    toolbar = bpy.types.VIEW3D_PT_tools_active._tools
    chosen = [tool for workspace in bpy.data.workspaces for tool in workspace.tools]
    found = {
        "classes": classes(),
        "properties": added_properties(),
        "handlers": [one for event in events if isinstance(event, list) for one in event if is_ours(one)],
        "timers": [one for one in functions if bpy.app.timers.is_registered(one)],
        "draw handlers": [one[1] for one in everything if _is_draw_handler(one)],
        "menu entries": [one for draw in extended for one in getattr(draw, "_draw_funcs", ()) if is_ours(one)],
        "shortcuts": [item for keymap in keymaps for item in keymap.keymap_items if "poise" in item.idname.lower()],
        "tools": [tool for tools in (*toolbar.values(), chosen) for tool in tools if _is_our_tool(tool)],
        "caches": remembered(),
    }
    return {kind: sorted(map(_name, things)) for kind, things in found.items() if things}


def _of_kind(kind):
    return subclasses(getattr(bpy.types, kind))


def _is_draw_handler(thing):
    """The arguments of `draw_handler_add`, which Blender keeps until the handler is removed."""
    is_like = type(thing) is tuple and len(thing) == 5 and isinstance(thing[0], type)
    return is_like and issubclass(thing[0], bpy.types.Space) and is_ours(thing[1])


def _is_our_tool(tool):
    return getattr(tool, "idname", "").startswith("poise.")


def _name(thing):
    return getattr(thing, "__name__", None) or getattr(thing, "idname", None) or str(thing)
