"""The Rig panel: which bone plays each role, what is in doubt, and the means to correct it."""

from typing import Any

from ...model_server.creatures import anatomy_roles
from ...model_server.creatures.anatomy import CreatureMap
from ...model_server.errors import PoiseError
from ...model_server.rigs import roles
from ...model_server.rigs.automap import RigMap
from ..scene import mapping
from ..scene.learned import learned_on, state_of
from . import rig_creature, rig_operators, rig_retarget
from .panels import SidebarPanel, paragraph, section
from .tool_operator import armature_of


class POISE_PT_rig(SidebarPanel):
    bl_label = "Rig"
    bl_order = 1

    def draw_header_preset(self, context: Any) -> None:
        """Most rigs need nothing here, so the panel starts folded and its header tells."""
        text, icon = _verdict(armature_of(context))
        self.layout.alert = icon == "CANCEL"
        self.layout.label(text=f"{text}  ", icon=icon)

    def fill(self, layout: Any, context: Any) -> None:
        layout.use_property_split = False
        try:
            rig_map = mapping.current(armature_of(context)).rig_map
        except PoiseError as refusal:
            paragraph(layout.box(), context, str(refusal))
            layout.operator("poise.map_rig", text="Detect Again", icon="FILE_REFRESH").reset = True
            return
        is_creature, row = isinstance(rig_map, CreatureMap), layout.row(align=True)
        row.operator("poise.map_rig", text="Humanoid", icon="USER", depress=not is_creature).body = "HUMANOID"
        row.operator("poise.map_rig", text="Creature", icon="MONKEY", depress=is_creature).body = "CREATURE"
        _status(layout, context, rig_map)
        if isinstance(rig_map, CreatureMap) and not rig_map.problem:
            paragraph(layout, context, rig_map.summary)
            _learned(layout, context)
        row = layout.row()
        row.use_property_split = True
        row.prop(context.scene.poise, "floor")
        if body := section(layout, "rig_bones", "Bones"):
            _all_roles(body, rig_map)


def _verdict(armature: Any) -> tuple[str, str]:
    try:
        stored = mapping.current(armature)
    except PoiseError:
        return "Not ready", "CANCEL"
    if stored.rig_map.problem:
        return "Not ready", "CANCEL"
    if stored.rig_map.doubts:
        return "Check the bones", "ERROR"
    return "Creature" if stored.is_creature else "Humanoid", "CHECKMARK"


def _status(layout: Any, context: Any, rig_map: RigMap) -> None:
    """Whatever needs the user's attention, with its rows, so that they need not look for it."""
    if rig_map.problem:
        layout.label(text="Not ready", icon="CANCEL")
        paragraph(
            layout, context, f"{len(rig_map.missing)} joints need a bone." if rig_map.missing else rig_map.problem
        )
        _rows(layout, rig_map, rig_map.missing)
        return
    layout.label(text=f"{len(rig_map.bones)} bones mapped", icon="ERROR" if rig_map.doubts else "CHECKMARK")
    for doubt in dict.fromkeys(rig_map.doubts.values()):
        paragraph(layout, context, doubt)
        _rows(layout, rig_map, [role for role, why in rig_map.doubts.items() if why == doubt])
    if rig_map.doubts:
        layout.operator("poise.confirm_mapping", text="These Are Right", icon="CHECKMARK")


def _learned(layout: Any, context: Any) -> None:
    armature, row = armature_of(context), layout.row(align=True)
    row.operator("poise.learn_from_actions", icon="ACTION")
    try:
        note = state_of(learned, mapping.current(armature).rig_map.bones) if (learned := learned_on(armature)) else ""
    except PoiseError as refusal:
        note = str(refusal)
    if note:
        row.operator("poise.forget_learned", text="", icon="X")
        paragraph(layout, context, note)


def _all_roles(layout: Any, rig_map: RigMap) -> None:
    limbs = anatomy_roles.limbs(rig_map.bones)
    for title, group in _groups(rig_map).items():
        header, body = layout.panel(f"poise_rig_{title}", default_closed="Fingers" in title or title in limbs)
        header.label(text=title, translate=title not in limbs)
        if title in limbs:
            header.operator_menu_enum("poise.set_limb", "kind", text=limbs[title][0].kind.title()).limb = title
        if body:
            _rows(body, rig_map, group)
    if isinstance(rig_map, CreatureMap):
        layout.operator_menu_enum("poise.set_limb", "kind", text="Selected Bones Are...", icon="ADD")
    row = layout.row(align=True)
    row.operator("poise.load_rig_preset", text="Load", icon="IMPORT")
    row.operator("poise.save_rig_preset", text="Save", icon="EXPORT")
    layout.operator("poise.map_rig", text="Detect Again", icon="FILE_REFRESH").reset = True


def _groups(rig_map: RigMap) -> dict[str, list[str]]:
    groups = {"Torso": [roles.ROOT, "hips", *_slots("spine", rig_map), "chest", *_slots("neck", rig_map), "head"]}
    if isinstance(rig_map, CreatureMap):
        return groups | {name: _limb_slots(own) for name, own in anatomy_roles.limbs(rig_map.bones).items()}
    for title, parts in (("Arms", roles.ARM), ("Legs", roles.LEG)):
        groups[title] = [f"{part}.{side}" for side in roles.SIDES for part in parts]
    for title, side in zip(("Left Fingers", "Right Fingers"), roles.SIDES, strict=True):
        groups[title] = [role for name in roles.FINGERS for role in roles.finger(name, side)]
    return groups


def _limb_slots(places: list[anatomy_roles.Place]) -> list[str]:
    """The roles in use and a spare; in a leg, also its girdle, paw and toe."""
    ranks = {place.rank for place in places}
    ranks.add(1 + max((rank for rank in ranks if rank < anatomy_roles.PAW), default=0))
    if places[0].kind == anatomy_roles.LEG:
        ranks |= {anatomy_roles.GIRDLE, anatomy_roles.PAW, anatomy_roles.TOE}
    return [places[0]._replace(rank=rank).role for rank in sorted(ranks)]


def _slots(stem: str, rig_map: RigMap) -> list[str]:
    """The numbered roles up to the last one in use, and a spare."""
    used = roles.numbered(stem, rig_map.bones)
    names = [stem, *(f"{stem}.{number}" for number in range(1, len(used) + 1))]
    return roles.numbered(stem, {*names, *used})


def _rows(layout: Any, rig_map: RigMap, shown: list[str]) -> None:
    column = layout.column(align=True)
    for role in shown:
        split = column.split(factor=0.45 if isinstance(rig_map, CreatureMap) else 0.36, align=True)
        split.label(text=role, translate=False)
        row, bone = split.row(align=True), rig_map.bones.get(role, "")
        row.alert = role in rig_map.missing
        icon = "ERROR" if role in rig_map.doubts else "NONE"
        button = row.operator("poise.assign_bone", text=bone.rpartition(":")[2] or " ", icon=icon, translate=False)
        button.role, button.bone = role, bone
        picker = row.operator("poise.assign_bone", text="", icon="EYEDROPPER")
        picker.role, picker.use_active = role, True


CLASSES = (*rig_operators.CLASSES, *rig_creature.CLASSES, POISE_PT_rig, *rig_retarget.CLASSES)
register, unregister = rig_retarget.register, rig_retarget.unregister
