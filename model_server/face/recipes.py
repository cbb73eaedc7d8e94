"""Each cue as a mix of the shapes that a face may have. A name without a side stands for both sides."""

Recipe = dict[str, float]


def _recipes(**texts: str) -> dict[str, Recipe]:
    return {
        cue: {name: float(weight) for name, weight in (part.split() for part in text.split(",") if part)}
        for cue, text in texts.items()
    }


ARKIT = _recipes(
    PP="mouthPress .45, mouthRollLower .22, mouthRollUpper .18, mouthShrugLower .15",
    FF="jawOpen .07, mouthRollLower .6, mouthUpperUp .3, mouthShrugUpper .2",
    TH="jawOpen .18, tongueOut .3, mouthUpperUp .15, mouthLowerDown .15",
    DD="jawOpen .16, mouthLowerDown .25, mouthUpperUp .15, mouthStretch .1",
    kk="jawOpen .26, mouthLowerDown .2, mouthUpperUp .1, mouthStretch .1",
    CH="jawOpen .07, mouthFunnel .55, mouthPucker .2, mouthUpperUp .25, mouthLowerDown .25",
    SS="jawOpen .03, mouthLowerDown .4, mouthUpperUp .22, mouthStretch .2, mouthSmile .12",
    nn="jawOpen .2, mouthLowerDown .2, mouthUpperUp .1",
    RR="jawOpen .15, mouthFunnel .35, mouthPucker .35, mouthLowerDown .1",
    aa="jawOpen .65, mouthLowerDown .25, mouthUpperUp .12",
    E="jawOpen .4, mouthLowerDown .35, mouthUpperUp .18, mouthStretch .25, mouthSmile .12",
    ih="jawOpen .2, mouthLowerDown .38, mouthUpperUp .2, mouthStretch .25, mouthSmile .25",
    oh="jawOpen .48, mouthFunnel .5, mouthPucker .45",
    ou="jawOpen .17, mouthFunnel .35, mouthPucker .9",
    happy="mouthSmile .95, cheekSquint .5, eyeSquint .3, mouthDimple .2, browOuterUp .15",
    sad="browInnerUp .9, browDown .3, mouthFrown .7, mouthShrugLower .15, eyeBlink .18",
    angry="browDown 1, noseSneer .5, eyeSquint .4, eyeWide .2, mouthFrown .35, mouthUpperUp .2",
    afraid="browInnerUp 1, browOuterUp .3, browDown .25, eyeWide .85, mouthStretch .55, mouthFrown .25, jawOpen .12",
    surprised="browInnerUp .8, browOuterUp .95, eyeWide .8, jawOpen .3, mouthFunnel .1",
    suspicious="eyeSquint .7, eyeBlink .22, browDownLeft .85, browOuterUpRight .6, mouthPress .3, mouthLeft .15",
    blink="eyeBlink 1",
    brows="browInnerUp .45, browOuterUp .5",
    look_left="eyeLookOutLeft 1, eyeLookInRight 1",
    look_right="eyeLookInLeft 1, eyeLookOutRight 1",
    look_up="eyeLookUp 1",
    look_down="eyeLookDown 1",
)
# What stands in for a cue that a face lacks. The lips of a mouth at rest are closed.
STAND_INS = _recipes(
    PP="",
    FF="ih .15",
    TH="ih .3, aa .15",
    DD="ih .4, aa .08",
    kk="E .3, aa .15",
    CH="ou .45, ih .4",
    SS="ih .45",
    nn="ih .3, aa .12",
    RR="ou .45, E .15",
    E="aa .55",
    ih="aa .3",
    oh="aa .7",
    ou="aa .3",
    afraid="surprised .6, sad .4",
    suspicious="angry .4, blink .25",
)
# Shapes of an emotion that would keep the lips apart, and those that would keep them from rounding.
PARTING = ("jawOpen", "mouthFunnel", "mouthUpperUp", "mouthStretch", "mouthSmile", "noseSneer", "mouthFrown")
SPREADING = ("mouthSmile", "mouthStretch", "mouthDimple", "mouthPress")
LIDS = ("eyeWide", "eyeSquint", "eyeBlink")


def completed(known: dict[str, dict], cue: str) -> dict:
    """The cue's weights among `known`, or else those of its stand-ins."""
    if cue in known:
        return known[cue]
    mix: dict = {}
    for other, share in STAND_INS.get(cue, {}).items():
        for target, weight in completed(known, other).items():
            mix[target] = mix.get(target, 0) + share * weight
    return mix
