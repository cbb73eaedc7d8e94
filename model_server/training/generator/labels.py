"""Which concepts a clip shows, by rules on its publisher's description and on its movement."""

import re

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...arrays import Array
from ...generate import frames as layout
from ...generate.concepts import WIDER
from ...inbetween.features import ANKLES, PELVIS
from ..clips import Listing

# A pattern is searched in "description@context", in lower case. Those that start with @ look at the context.
PATTERNS = {
    "walk": r"walk|navigate|pacing|limp|creep|mope|sneak|mummy|zombie|@.*(styl\w+ walks|weird walks)",
    "run": r"(?<!d)run|jog|acceleration|tightturn|wideturn|supertight",
    "jump": r"jump(?! kick| shot)|leap",
    "crawl": r"crawl",
    "combat": r"sword|attack|guard pose|ready|stance$|advance|retreat|^bounce$|^dodge|^duck (left|right)",
    "dance": r"danc(?!ing (an|bear))|lindy|ballerina",
    "acrobatic": r"handstand|one hand$|hand spring|summersult|helicopter|monkey sequence",
    "idle": r"^idle|wait|^stand(ing)?( still)?$|^sway|shifting weight",
    "crouch": r"crouch|knees bent|squat",
    "punch": r"boxing|punch|jab |hook |uppercut|cross (left|right)|backfist|oiduki",
    "kick": r"^(?!.*(soccer|handstand|flip)).*kick|geri$|roundhouse|crescent",
    "block": r"^block|blocks|gedanbarai|syutouuke",
    "karate": r"@martial arts walks",
    "salsa": r"salsa|lambada",
    "charleston": r"charleston|lindy",
    "indian dance": r"@indian dance",
    "chicken dance": r"chicken dance",
    "cartwheel": r"cart ?wheel(?!-like)",
    "flip": r"flip|bck flp|hand spring",
    "breakdance": r"breakdance|breakseq|helicopter|fancyfootwork|longsequence",
    "hop": r"\bhop",
    "jumping jacks": r"jumping jacks$",
    "march": r"march",
    "skip": r"skip",
    "roll": r"roll (over|under|run)|leg roll|summersult",
    "duck": r"duck(?! foot)|dodge",
    "fall": r"fall|slip$",
    "get up": r"get(ting)? up (from (floor|ground|lay)|face|lay)|lie to",
    "lie": r"lay(ing)? down|\blie\b",
    "sit": r"\bsit(ting)?\b",
    "stretch": r"stretch|yawn",
    "yoga": r"yoga|sun salutation",
    "lunge": r"lunges",
    "swim": r"@swimming",
    "balance": r"balanc(e|ing)(?! object)",
    "wave": r"^wav(e|ing)",
    "clap": r"clap",
    "cheer": r"cheer|victory",
    "talk": r"talk|conversation|presentation|story|teaching|quarrel|arguing|directions",
    "listen": r"listen (accept|deny|neutral|sad)",
    "laugh": r"laugh",
    "cry": r"crying",
    "shrug": r"shrug",
    "bow": r"^bow$|to bow|curtsey",
    "look around": r"look(ing)? ?around|^look$|search",
    "think": r"thought|thinker|scratch head",
    "signal": r"signals|traffic, wave",
    "pick up": r"pick\w* (box )?up|lift box|box lift|bend, lift",
    "carry": r"carry|with box|@carry",
    "push": r"push\w* (on )?(heavy|object)",
    "pull": r"(pull|drag) heavy",
    "throw": r"throw(?! it)|toss|pitch|frisbee",
    "reach": r"^reach|spinreach|lean forward.*reach",
    "drink": r"drink|sipping|chug|coffee mug",
    "eat": r"\beating",
    "phone": r"\bphone|palm pilot",
    "sweep": r"sweep|mop floor|broom|rak(e|ing)|vacuum",
    "wipe": r"(wash|clean)\w* (a )?window|painting|chalkboard",
    "hammer": r"hammer|chopping wood|bang on|knock",
    "dig": r"digging",
    "dress": r"putting on a",
    "play music": r"violin|drum|piano",
    "shoot": r"gun|bow and arrow",
    "basketball": r"basketball (-|free|jump)|offensivemove|defensive(move|str|right|left)",
    "golf": r"^(swing|putt)\b.*@golf|^@golf",
    "soccer": r"soccer",
    "monkey": r"monkey(?! backflip| sequence)|gorilla",
    "chicken": r"chicken(?! dance)",
    "dinosaur": r"dinosaur|tyranno|t-rex",
    "bear": r"^bear",
    "fly": r"pterosaur|bird|dragon|airplane",
    "old": r"old ?man|elderly",
    "drunk": r"drunk",
    "sneaky": r"sneak|stealth|creep|silent walk",
    "happy": r"happy|joy|elated|excited|jaunt|singing in the rain",
    "sad": r"sad|depress|mope|crying",
    "angry": r"anger|angry|stern|quarrel|arguing|upset",
    "scared": r"scared",
    "zombie": r"zombie|mummy|frankenstein",
    "limping": r"limp|hurtleg|badleg|wounded|painful|injured|hobble|bruised",
    "swaggering": r"cool|attitude ?walk|confident|self-assured|swinging shoulders",
    "elegant": r"graceful|lavish|sexy|extremefemale",
    "strong": r"strong man|muscular|macho|flexing|superhero",
    "childish": r"childish|@baby styled",
    "shy": r"shy",
    "clumsy": r"clumsy|stumble|gangly",
    "careful": r"careful",
    "stiff": r"stiff|^robot",
    "relaxed": r"relaxed|casual ?walk|stroll|wander",
    "slow": r"slow(?! down)|^jog",
    "fast": r"fast(?! pitch| free)|brisk|quick ?walk|rushed|^run\d*$",
    "bouncy": r"bouncy",
    "wild": r"wild|funny",
    "hunched": r"bent forward|hurtstomach|achey",
    "tiptoe": r"on toes",
    "backward": r"^(?!navigate).*(walk|run|crawl|steps)\w* backward(?!.*forwards?$)",
    "sideways": r"^(?!navigate|dance).*(sideway|side ?step)",
    "turning": r"turn(ing)? (in place|on spot)|^turn(ing| left| right| around)(?!.*walk)",
    "cold": r"^cold|freezing",
    "nervous": r"nervous",
}
# Motion that needs a set, and calibration, would teach a body to stand on air.
LEFT_OUT = re.compile(
    r"playground|ladder|stairs|climb|uneven|ledge|slope|step\w* (on|up)|and (up|down)$|hang on|ball (walk|mount)|beam"
    r"|range ?of ?motion|motorcycle|t-?pose|calibration|bad amc|@.*(varying height|obstacles \d|skateboard)"
)
_MIXED = re.compile(r"vignettes|jumping jacks,|;.*;|@sports and various|stretches")

# A description covers a whole clip. These concepts count only in the stretches where the movement bears them out.
SIGNS = ("anything", "travel", "speed", "take-off", "low", "upside down", "high foot", "still")
SIGN_OF = {
    **dict.fromkeys(("walk", "march", "skip", "backward", "sideways", "limping"), "travel"),
    **dict.fromkeys(("jump", "hop"), "take-off"),
    **dict.fromkeys(("crawl", "lie", "sit", "roll", "fall", "get up"), "low"),
    **dict.fromkeys(("acrobatic", "cartwheel", "flip"), "upside down"),
    "run": "speed",
    "kick": "high foot",
    "idle": "still",
}
EVENT_SECONDS = 2.4  # around a take-off, a kick or a flip


def concepts_of(listing: Listing) -> set[str]:
    if listing.style:
        return {listing.style}
    if _matches(_MIXED.pattern, listing):
        return set()
    found = {concept for concept, pattern in PATTERNS.items() if _matches(pattern, listing)}
    return found | {WIDER[concept] for concept in found if concept in WIDER}


def is_left_out(listing: Listing) -> bool:
    return not listing.style and _matches(LEFT_OUT.pattern, listing)


def _matches(pattern: str, listing: Listing) -> bool:
    texts = listing.description, listing.context
    description, context = (" ".join(text.lower().replace("_", " ").split()) for text in texts)
    description = re.sub(r"\s*\(\d* ?subjects.*|[\s\d]+$", "", description)
    if re.search(pattern, description):
        return True
    # The context speaks for many clips, so only a match that takes in the @ counts.
    return any("@" in match[0] for match in re.finditer(pattern, f"{description}@{context}"))


def signs_in(frames: Array, rate: float) -> Array:
    """(frames, SIGNS)."""
    poses = layout.poses_in(frames)
    speed, height = np.hypot(*frames[:, layout.VELOCITY][:, :2].T), poses[:, PELVIS, 2]
    in_the_air = frames[:, layout.CONTACTS].max(axis=1) < 0.5

    def around(events: Array) -> Array:
        return maximum_filter1d(events, int(EVENT_SECONDS * rate))

    signs = {
        "anything": np.ones(len(frames), dtype=bool),
        "travel": speed > 0.15,
        "speed": speed > 1.3,
        "take-off": around(in_the_air & (np.gradient(height) * rate > 1.1)),
        "low": height < 0.68,
        "upside down": around(poses[:, 1, 2] < -0.1),
        "high foot": around(poses[:, ANKLES, 2].max(axis=1) > 0.5),
        "still": speed < 0.25,
    }
    return np.stack([signs[name] for name in SIGNS], axis=1)
