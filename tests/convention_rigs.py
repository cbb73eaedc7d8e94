"""Skeletons in the naming and parenting conventions of other programs, with the role that each bone plays.

A line is `name < parent @ place = role`. `{side}` fields make a left and a right bone. The parent defaults to the
line above, and the place to the role. A place is a landmark, `a~b` for half way between two, or coordinates.
A trailing `!` marks a bone that does not deform.
"""

import re
from dataclasses import replace

import numpy as np
from poise.model_server.rigs import roles
from poise.model_server.rigs.bone_tree import BoneTree

LANDMARKS = {
    "root": (0, 0, 0), "hips": (0, 0.01, 0.96), "spine": (0, 0.01, 1.05), "spine.1": (0, 0.01, 1.14),
    "spine.2": (0, 0.01, 1.2), "spine.3": (0, 0.01, 1.25), "chest": (0, 0.02, 1.3), "neck": (0, 0.03, 1.5),
    "neck.1": (0, 0.02, 1.55), "head": (0, 0.01, 1.6), "crown": (0, 0, 1.8), "eye": (0.03, -0.08, 1.68),
    "shoulder": (0.04, 0, 1.45), "upper_arm": (0.18, 0.03, 1.44), "forearm": (0.46, 0.05, 1.44),
    "hand": (0.72, 0.03, 1.44), "thigh": (0.09, 0, 0.92), "shin": (0.09, -0.01, 0.5), "foot": (0.09, 0.03, 0.09),
    "toe": (0.1, -0.1, 0.02), "tiptoe": (0.1, -0.17, 0.02),
}  # fmt: skip
for _row, _finger in enumerate(roles.FINGERS[1:]):
    LANDMARKS[f"{_finger}.0"] = (0.745, 0.012 + 0.012 * _row, 1.44)
    LANDMARKS |= {f"{_finger}.{n}": (0.79 + 0.028 * n - 0.003 * _row, 0.022 * _row, 1.44) for n in (1, 2, 3, 4)}
LANDMARKS |= {f"thumb.{n}": (0.72 + 0.024 * n, 0.02 - 0.02 * n, 1.435 - 0.008 * n) for n in (1, 2, 3, 4)}
SIDE_FIELDS = {"L": ("L", "R"), "l": ("l", "r"), "Left": ("Left", "Right"), "left": ("left", "right"), "左": "左右"}
ENGLISH = "Thumb Index Middle Ring Pinky"


def fingers(pattern, hand, words=ENGLISH, segments="123", palm=None):
    """Lines for five fingers. `pattern` and `palm` have FINGER and # in place of the word and the segment."""
    lines = []
    for finger, word in zip(roles.FINGERS, words.split(), strict=True):
        parent = f" < {hand}"
        if palm and finger != "thumb":
            lines.append(f"{palm.replace('FINGER', word)}{parent} @ {finger}.0")
            parent = ""
        for n, segment in enumerate(segments, 1):
            name = pattern.replace("FINGER", word).replace("#", segment)
            lines.append(f"{name}{parent if n == 1 else ''} {'=' if n < 4 else '@'} {finger}.{n}")
    return "\n".join(lines)


def mixamo(p):
    return f"""
    {p}Hips = hips; {p}Spine = spine; {p}Spine1 = spine.1; {p}Spine2 = chest; {p}Neck = neck; {p}Head = head
    {p}HeadTop_End @ crown; {p}{{Left}}Shoulder < {p}Spine2 = shoulder; {p}{{Left}}Arm = upper_arm
    {p}{{Left}}ForeArm = forearm; {p}{{Left}}Hand = hand
    {fingers(p + "{Left}HandFINGER#", p + "{Left}Hand", segments="1234")}
    {p}{{Left}}UpLeg < {p}Hips = thigh; {p}{{Left}}Leg = shin; {p}{{Left}}Foot = foot; {p}{{Left}}ToeBase = toe
    {p}{{Left}}Toe_End @ tiptoe"""


UNREAL_LIMBS = """
    upperarm_{l} = upper_arm; lowerarm_{l} = forearm; hand_{l} = hand
    upperarm_twist_01_{l} < upperarm_{l} @ upper_arm~forearm; lowerarm_twist_01_{l} < lowerarm_{l} @ forearm~hand
    thigh_{l} < pelvis = thigh; calf_{l} = shin; foot_{l} = foot; ball_{l} = toe
    thigh_twist_01_{l} < thigh_{l} @ thigh~shin; calf_twist_01_{l} < calf_{l} @ shin~foot
    ik_foot_root < root @ root; ik_foot_{l} @ foot; ik_hand_root < root @ root; ik_hand_{l} @ hand
"""
CONVENTIONS = {
    "Mixamo": mixamo("mixamorig:"),
    "Mixamo, numbered prefix": mixamo("mixamorig12_"),
    "Mixamo, misleading prefix": mixamo("R2 Left Leg Bot_"),
    "Unreal 4": """
    root = root; pelvis = hips; spine_01 = spine; spine_02 = spine.1; spine_03 = chest; neck_01 = neck; head = head
    clavicle_{l} < spine_03 = shoulder"""
    + UNREAL_LIMBS
    + fingers("FINGER_0#_{l}", "hand_{l}", ENGLISH.lower()),
    "Unreal 5": """
    root = root; pelvis = hips; spine_01 = spine; spine_02 = spine.1; spine_03 = spine.2; spine_04 = spine.3
    spine_05 = chest; neck_01 = neck; neck_02 = neck.1; head = head; clavicle_{l} < spine_05 = shoulder"""
    + UNREAL_LIMBS
    + """clavicle_scap_{l} < clavicle_{l} @ 0.1,0.1,1.4; wrist_inner_{l} < hand_{l} @ 0.72,0.03,1.41
    lowerarm_correctiveRoot_{l} < lowerarm_{l} @ forearm; lowerarm_fwd_{l} @ 0.46,0,1.44
    calf_correctiveRoot_{l} < calf_{l} @ shin; calf_knee_{l} @ 0.09,-0.06,0.5; ankle_fwd_{l} < foot_{l} @ 0.09,-0.02,0.1
    """
    + fingers("FINGER_0#_{l}", "hand_{l}", ENGLISH.lower(), palm="FINGER_metacarpal_{l}"),
    "Auto-Rig Pro export": """
    c_traj = root; root.x = hips; spine_01.x = spine; spine_02.x = spine.1; spine_03.x = chest; neck.x = neck
    head.x = head; shoulder.{l} < spine_03.x = shoulder; arm_stretch.{l} = upper_arm; forearm_stretch.{l} = forearm
    hand.{l} = hand; arm_twist.{l} < arm_stretch.{l} @ upper_arm; forearm_twist.{l} < forearm_stretch.{l} @ forearm~hand
    thigh_stretch.{l} < root.x = thigh; leg_stretch.{l} = shin; foot.{l} = foot; toes_01.{l} = toe
    thigh_twist.{l} < thigh_stretch.{l} @ thigh; leg_twist.{l} < leg_stretch.{l} @ shin~foot
    """
    + fingers("c_FINGER#.{l}", "hand.{l}", ENGLISH.lower(), palm="c_FINGER1_base.{l}"),
    "VRoid": """
    Root = root; J_Bip_C_Hips = hips; J_Bip_C_Spine = spine; J_Bip_C_Chest = spine.1; J_Bip_C_UpperChest = chest
    J_Bip_C_Neck = neck; J_Bip_C_Head = head; J_Adj_{L}_FaceEye @ eye
    J_Sec_{L}_Hair1 < J_Bip_C_Head @ 0.12,0.08,1.72; J_Sec_{L}_Hair2 @ 0.2,0.12,1.45; J_Sec_{L}_Hair3 @ 0.24,0.14,1.18
    J_Sec_{L}_Hair4 @ 0.26,0.15,0.92; J_Sec_{L}_Bust1 < J_Bip_C_UpperChest @ 0.06,-0.05,1.33
    J_Bip_{L}_Shoulder < J_Bip_C_UpperChest = shoulder; J_Bip_{L}_UpperArm = upper_arm; J_Bip_{L}_LowerArm = forearm
    J_Bip_{L}_Hand = hand; J_Bip_{L}_UpperLeg < J_Bip_C_Hips = thigh; J_Bip_{L}_LowerLeg = shin; J_Bip_{L}_Foot = foot
    J_Bip_{L}_ToeBase = toe; J_Sec_{L}_Skirt1 < J_Bip_C_Hips @ 0.14,0,0.98; J_Sec_{L}_Skirt2 @ 0.18,0,0.78
    J_Sec_{L}_Skirt3 @ 0.22,0,0.58; J_Sec_{L}_Skirt4 @ 0.26,0,0.38
    """
    + fingers("J_Bip_{L}_FINGER#", "J_Bip_{L}_Hand", "Thumb Index Middle Ring Little"),
    "VRM": """
    hips = hips; spine = spine; chest = chest; neck = neck; head = head; {left}Eye @ eye
    {left}Shoulder < chest = shoulder; {left}UpperArm = upper_arm; {left}LowerArm = forearm; {left}Hand = hand
    {left}UpperLeg < hips = thigh; {left}LowerLeg = shin; {left}Foot = foot; {left}Toes = toe
    """
    + fingers("{left}FINGER#", "{left}Hand", "Thumb Index Middle Ring Little", ("Proximal", "Intermediate", "Distal")),
    "MMD": """
    全ての親 = root; センター @ 0,0,0.65; グルーブ @ 0,0,0.66; 上半身 @ hips = spine; 上半身2 = chest; 首 = neck
    頭 = head; {左}目 @ eye; 両目 < 頭 @ crown; {左}肩P < 上半身2 @ shoulder; {左}肩 = shoulder; {左}肩C @ upper_arm
    {左}腕 = upper_arm; {左}腕捩 @ upper_arm~forearm; {左}ひじ = forearm; {左}手捩 @ forearm~hand; {左}手首 = hand
    下半身 < グルーブ = hips; {左}足 = thigh; {左}ひざ = shin; {左}足首 = foot; {左}つま先 = toe
    {左}足\uff29\uff2b < 全ての親 @ foot; {左}つま先\uff29\uff2b @ toe
    """
    + fingers("{左}FINGER#", "{左}手首", "親指 人指 中指 薬指 小指", "\uff11\uff12\uff13"),
    "Character Creator": """
    CC_Base_BoneRoot = root; CC_Base_Hip = hips; CC_Base_Waist = spine; CC_Base_Spine01 = spine.1
    CC_Base_Spine02 = chest; CC_Base_NeckTwist01 = neck; CC_Base_NeckTwist02 = neck.1; CC_Base_Head = head
    CC_Base_FacialBone @ head; CC_Base_{L}_Eye @ eye; CC_Base_{L}_Clavicle < CC_Base_Spine02 = shoulder
    CC_Base_{L}_Upperarm = upper_arm; CC_Base_{L}_Forearm = forearm; CC_Base_{L}_Hand = hand
    CC_Base_{L}_UpperarmTwist01 < CC_Base_{L}_Upperarm @ upper_arm; CC_Base_{L}_UpperarmTwist02 @ upper_arm~forearm
    CC_Base_{L}_ElbowShareBone < CC_Base_{L}_Forearm @ forearm; CC_Base_Pelvis < CC_Base_Hip @ hips
    CC_Base_{L}_Thigh = thigh; CC_Base_{L}_Calf = shin; CC_Base_{L}_Foot = foot; CC_Base_{L}_ToeBase = toe
    CC_Base_{L}_BigToe1 @ tiptoe; CC_Base_{L}_ThighTwist01 < CC_Base_{L}_Thigh @ thigh
    CC_Base_{L}_ThighTwist02 @ thigh~shin; CC_Base_{L}_KneeShareBone < CC_Base_{L}_Calf @ shin
    """
    + fingers("CC_Base_{L}_FINGER#", "CC_Base_{L}_Hand", "Thumb Index Mid Ring Pinky"),
    "Daz Genesis 8": """
    hip = hips; abdomenLower = spine; abdomenUpper = spine.1; chestLower = spine.2; chestUpper = chest
    neckLower = neck; neckUpper = neck.1; head = head; {l}Eye @ eye; {l}Collar < chestUpper = shoulder
    {l}ShldrBend = upper_arm; {l}ShldrTwist @ upper_arm~forearm; {l}ForearmBend = forearm
    {l}ForearmTwist @ forearm~hand; {l}Hand = hand; pelvis < hip @ 0,0.01,0.98; {l}ThighBend = thigh
    {l}ThighTwist @ thigh~shin; {l}Shin = shin; {l}Foot = foot; {l}Toe = toe; {l}Metatarsals < {l}Foot @ 0.09,0,0.06
    """
    + fingers("{l}FINGER#", "{l}Hand", "Thumb Index Mid Ring Pinky", palm="{l}CarpalFINGER"),
    "Daz Genesis 9": """
    hip = hips; spine1 = spine; spine2 = spine.1; spine3 = spine.2; spine4 = chest; neck1 = neck; neck2 = neck.1
    head = head; {l}_eye @ eye; {l}_shoulder < spine4 = shoulder; {l}_upperarm = upper_arm; {l}_forearm = forearm
    {l}_hand = hand; {l}_upperarmtwist1 < {l}_upperarm @ upper_arm~forearm; pelvis < hip @ 0,0.01,0.98
    {l}_thigh = thigh; {l}_shin = shin; {l}_foot = foot; {l}_toes = toe
    """
    + fingers("{l}_FINGER#", "{l}_hand", "thumb index mid ring pinky", palm="{l}_FINGERmetacarpal"),
    "Biped, thighs on the spine": """
    Bip001 @ hips; Bip001 Pelvis = hips; Bip001 Spine = spine; Bip001 Spine1 = chest; Bip001 Neck = neck
    Bip001 Head = head; Bip001 HeadNub @ crown; Bip001 {L} Clavicle < Bip001 Neck = shoulder
    Bip001 {L} UpperArm = upper_arm; Bip001 {L} Forearm = forearm; Bip001 {L} Hand = hand
    Bip001 {L} Thigh < Bip001 Spine = thigh; Bip001 {L} Calf = shin; Bip001 {L} Foot = foot; Bip001 {L} Toe0 = toe
    Bip001 {L} Toe0Nub @ tiptoe
    """
    + fingers("Bip001 {L} FingerFINGER#", "Bip001 {L} Hand", "0 1 2 3 4", ("", "1", "2", "Nub")),
    "HumanIK with roll bones": """
    Reference = root; Hips = hips; Spine = spine; Spine1 = chest; Neck = neck; Head = head
    {Left}Shoulder < Spine1 = shoulder; {Left}Arm = upper_arm; {Left}ArmRoll @ upper_arm~forearm
    {Left}ForeArm = forearm; {Left}ForeArmRoll @ forearm~hand; {Left}Hand = hand; {Left}UpLeg < Hips = thigh
    {Left}UpLegRoll @ thigh~shin; {Left}Leg = shin; {Left}LegRoll @ shin~foot; {Left}Foot = foot; {Left}ToeBase = toe
    """,
    "CMU": """
    Hips = hips; LowerBack @ hips = spine; Spine @ spine = spine.1; Spine1 = chest; Neck = neck; Head = head
    {Left}Shoulder < Spine1 = shoulder; {Left}Arm = upper_arm; {Left}ForeArm = forearm; {Left}Hand = hand
    {L}HipJoint < Hips @ hips; {Left}UpLeg = thigh; {Left}Leg = shin; {Left}Foot = foot; {Left}ToeBase = toe
    """,
    "SMPL": """
    pelvis = hips; spine1 = spine; spine2 = spine.1; spine3 = chest; neck = neck; head = head
    {left}_collar < spine3 = shoulder; {left}_shoulder = upper_arm; {left}_elbow = forearm; {left}_wrist = hand
    {left}_hand @ middle.1; {left}_hip < pelvis = thigh; {left}_knee = shin; {left}_ankle = foot; {left}_foot = toe
    """,
    "No spine, neck, shoulders or toes": """
    Body = hips; Head = head; Arm.{L} < Body = upper_arm; Elbow.{L} = forearm; Hand.{L} = hand
    Leg.{L} < Body = thigh; Knee.{L} = shin; Foot.{L} = foot
    """,
    "Feet and hands on the root": """
    Master! = root; Hips = hips; Chest = chest; Neck = neck; Head = head; UpperArm.{L} < Chest = upper_arm
    Forearm.{L} = forearm; Thigh.{L} < Hips = thigh; Shin.{L} = shin; Foot.{L} < Master! = foot; Toe.{L} = toe
    Hand.{L} < Master! = hand; KneePole.{L}! < Master! @ 0.09,-0.6,0.5
    """,
    "Wings and a tail, in Spanish": """
    cadera = hips; columna = spine; pecho = chest; cuello = neck; cabeza = head; clavícula.{L} < pecho = shoulder
    brazo.{L} = upper_arm; antebrazo.{L} = forearm; mano.{L} = hand; muslo.{L} < cadera = thigh; tibia.{L} = shin
    pie.{L} = foot; dedos.{L} = toe; ala1.{L} < pecho @ 0.06,0.12,1.38; ala2.{L} @ 0.4,0.3,1.6; ala3.{L} @ 0.8,0.4,1.6
    cola1 < cadera @ 0,0.12,0.92; cola2 @ 0,0.4,0.75; cola3 @ 0,0.7,0.65; cola4 @ 0,1,0.6
    """
    + fingers("FINGER#.{L}", "mano.{L}", "pulgar índice medio anular meñique"),
}
_LINE = re.compile(r"(?P<name>.+?)(?: < (?P<parent>.+?))?(?: @ (?P<place>\S+))?(?: = (?P<role>\S+))?")


def build(text):
    """The bones that `text` describes, in a T-pose, and role -> bone name."""
    bones, truth = {}, {}
    for side in (0, 1):
        previous = None
        sided_text = text.format(**{field: values[side] for field, values in SIDE_FIELDS.items()})
        for line, template in zip(_lines(sided_text), _lines(text), strict=True):
            name, parent, place, role = _LINE.fullmatch(line).groups()
            bones[name] = (parent or previous, _point(place or role) * (1 - 2 * side, 1, 1))
            if role:
                truth[f"{role}.{roles.SIDES[side]}" if "{" in template else role] = name
            previous = name
    names = tuple(bones)
    parents = tuple(names.index(parent) if parent else -1 for parent, _ in bones.values())
    heads = np.array([head for _, head in bones.values()])
    tree = BoneTree(names, parents, heads, heads, np.array([not name.endswith("!") for name in names]))
    return replace(tree, tails=np.array([_tail(tree, bone, truth) for bone in range(len(tree))])), truth


def _lines(text):
    return [line.strip() for line in re.split("[;\n]", text) if line.strip()]


def _point(place):
    if "," in place:
        return np.array(place.split(","), dtype=float)
    return np.mean([LANDMARKS[landmark] for landmark in place.split("~")], axis=0)


def _tail(tree, bone, truth):
    role = next((role for role, name in truth.items() if name == tree.names[bone]), "")
    following = {"forearm": "hand", "shin": "foot", "foot": "toe", "toe": "tiptoe", "hand": "middle.1"}.get(role[:-2])
    if following:
        return _point(following) * (1 if role.endswith("L") else -1, 1, 1)
    apart = [child for child in tree.children[bone] if tree.distance(bone, child) > 0]
    return tree.heads[apart[0]] if apart else tree.heads[bone] + (0, 0, 0.05)


def posed(tree, truth, turns):
    """The same bones at rest in another pose. `turns` is role -> rotation about that joint, parents first."""
    heads, tails = tree.heads.copy(), tree.tails.copy()
    order = roles.tree(truth)
    for role, turn in turns.items():
        moved, below = tree.carries[tree.index[truth[role]]].copy(), {role}
        for other, parent in order.items():
            if parent in below:
                below.add(other)
                moved |= tree.carries[tree.index[truth[other]]]
        pivot = heads[tree.index[truth[role]]].copy()
        heads[moved], tails[moved] = (turn.apply(points[moved] - pivot) + pivot for points in (heads, tails))
    return replace(tree, heads=heads, tails=tails)


def make_armature(tree, name="Rig", rolls=None):
    """The bones as an armature object in the current scene."""
    import bpy

    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(name) for name in tree.names]
    for place, bone in enumerate(bones):
        bone.head, bone.tail, bone.use_deform = tree.heads[place], tree.tails[place], bool(tree.deforms[place])
        bone.parent = bones[tree.parents[place]] if tree.parents[place] >= 0 else None
        bone.roll = 0 if rolls is None else rolls[place]
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature
