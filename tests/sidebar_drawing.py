"""Draws panels and menus without a window, into a layout that refuses what Blender's would."""

from dataclasses import dataclass, field
from functools import partial
from inspect import getattr_static
from types import FunctionType, MethodType, SimpleNamespace

import bpy
from registered import classes, operator_named

CONTAINERS = ("row", "column", "box", "split", "grid_flow", "column_flow")
FUNCTIONS = bpy.types.UILayout.bl_rna.functions


@dataclass
class Control:
    name: str  # an operator's idname, or a property's name
    layout: "Layout"
    tooltip: str = ""
    options: "Options | None" = None  # only a button has them

    def described(self):
        own = next((one for one in classes(bpy.types.Operator) if one.bl_idname == self.name), None)
        return own.description(CONTEXT, self.options) if hasattr(own, "description") else self.tooltip


class Options:
    """What `layout.operator` returns."""

    def __init__(self, rna):
        vars(self).update(bl_rna=rna, given={})

    def __setattr__(self, name, value):
        assert name in self.bl_rna.properties, f"{self.bl_rna.identifier} has no option {name}"
        self.given[name] = value

    def __getattr__(self, name):
        return self.given.get(name, self.bl_rna.properties[name].default)

    def is_property_set(self, name):
        return name in self.given


@dataclass
class Layout:
    unfolds: bool
    controls: list = field(default_factory=list)
    parent: "Layout | None" = None
    enabled: bool = True
    active: bool = True
    alert: bool = False

    @property
    def is_greyed(self):
        return not (self.enabled and self.active) or bool(self.parent and self.parent.is_greyed)

    def __getattr__(self, name):
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return partial(self._call, name)

    def _inner(self):
        return Layout(self.unfolds, self.controls, self)

    def _call(self, function, *arguments, **keywords):
        parameters = FUNCTIONS[function].parameters
        assert set(keywords) <= set(parameters.keys()), f"{function} does not take {keywords}"
        given = dict(zip(parameters.keys(), arguments, strict=False)) | keywords
        assert "icon" not in given or given["icon"] in parameters["icon"].enum_items, given
        if function in CONTAINERS:
            return self._inner()
        if function == "panel":
            return self._inner(), self._inner() if self.unfolds or not given.get("default_closed") else None
        if "operator" in given:
            rna = operator_named(given["operator"]).get_rna_type()
            self.controls.append(Control(given["operator"], self, rna.description, Options(rna)))
            return self.controls[-1].options
        if function == "template_list":
            self._list(given)
        elif "property" in given:
            self.controls.append(Control(given["property"], self, _tooltip(given["data"], given["property"])))
        return None

    def _list(self, given):
        kind, data, active = getattr(bpy.types, given["listtype_name"]), given["dataptr"], given["active_dataptr"]
        for item in getattr(data, given["propname"]):
            kind.draw_item(None, CONTEXT, self._inner(), data, item, 0, active, given["active_propname"])


def _tooltip(data, name):
    if name.startswith("["):
        return data.id_properties_ui(name[2:-2]).as_dict().get("description", "")
    return data.bl_rna.properties[name].description


class Context:
    """Blender's, as in a sidebar of the usual width."""

    region = SimpleNamespace(width=280)
    preferences = SimpleNamespace(system=SimpleNamespace(ui_scale=1), addons=bpy.context.preferences.addons)

    def __getattr__(self, name):
        return getattr(bpy.context, name)


CONTEXT = Context()


class StandIn:
    """Only Blender can make a panel, an operator or a menu."""

    def __init__(self, kind, layout):
        self._kind, self.layout = kind, layout

    def __getattr__(self, name):
        found = getattr(self._kind, name)
        return MethodType(found, self) if isinstance(getattr_static(self._kind, name), FunctionType) else found


def controls_of(kind, *, unfolds=True, parts=("draw_header", "draw_header_preset", "draw")):
    layout = Layout(unfolds)
    for part in (part for part in parts if hasattr(kind, part)):
        getattr(StandIn(kind, layout), part)(CONTEXT)
    return layout.controls


def shown_panels(parent=""):
    """Those directly under this one, in the sidebar's order."""
    below = [one for one in classes(bpy.types.Panel) if getattr(one, "bl_parent_id", "") == parent]
    shown = [one for one in below if not hasattr(one, "poll") or one.poll(CONTEXT)]
    return sorted(shown, key=lambda one: getattr(one, "bl_order", 0))


def all_shown_panels(parent=""):
    return [one for panel in shown_panels(parent) for one in (panel, *all_shown_panels(panel.__name__))]
