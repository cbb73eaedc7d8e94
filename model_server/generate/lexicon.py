"""The everyday words for each concept. A concept's own name is a word for it too."""

from .concepts import CONCEPTS

# Concepts joined by + are asked for together.
_WORDS = {
    "walk": "step, pace, go, stride, hike, move, proceed, approach, advance, come, leave, on foot, tramp, tread, "
    "ramble, meander, waddle, lumber, patrol, head for, head to, head toward, head towards, head home, head off",
    "walk+backward": "step back, back off, retreat, backpedal",
    "walk+sideways": "step aside",
    "walk+relaxed": "stroll, wander, roam, amble, saunter",
    "walk+slow": "plod, shuffle, trudge",
    "walk+fast": "hurry, power walk",
    "walk+drunk": "stagger, reel",
    "walk+swaggering": "strut",
    "walk+sneaky": "creep, prowl, stalk, sneak, skulk, slink",
    "walk+sad": "mope",
    "walk+angry": "stomp, storm",
    "walk+clumsy": "stumble, trip",
    "run": "running, flee, scurry, scamper, chase, race, escape, gallop, lope, bolt, scuttle, hurtle",
    "run+slow": "jog, trot",
    "run+fast": "sprint, dash, rush",
    "jump": "leap, spring, vault, bounce, hurdle, gambol",
    "hop": "hopscotch",
    "jumping jacks": "jumping jack, star jump, exercise, workout, work out",
    "crawl": "slither, all fours, hands and knees, grovel, scrabble, squirm",
    "crouch": "stoop, low",
    "crouch+idle": "squat, kneel, hunker, crouch down",
    "combat": "fight, attack, battle, spar, brawl, sword fight, strike, hit, duel, self defence, self defense, "
    "wrestle, scuffle, tussle, bash, thump, smack, assault, stab, slash, sword, swing a sword, swing the sword",
    "punch": "box, jab, hook, uppercut, boxer, fist, shadow box, throw a punch, throw punch",
    "kick": "roundhouse, side kick, front kick, kickboxing",
    "block": "defend, parry, guard",
    "karate": "martial art, kung fu, kata, taekwondo",
    "dance": "dancer, groove, disco, party, ballet, boogie, waltz, jive, jig, polka",
    "salsa": "latin dance, latin, samba, tango",
    "charleston": "swing dance, lindy hop",
    "indian dance": "classical dance, bollywood",
    "acrobatic": "acrobatics, acrobat, gymnastics, gymnast, tumble, stunt, trick, handstand",
    "flip": "backflip, back flip, front flip, somersault, handspring",
    "breakdance": "break dance, hip hop",
    "idle": "stand, wait, loiter, linger, stand still, stand around, stop, rest, pause, still, stay, nothing, "
    "breathe, stationary, immobile, inactive, hold still, stand guard, parade rest, come to a stop, come to a halt, "
    "stop walk, stop run, catch breath, catch his breath, catch her breath",
    "march": "soldier, parade, military",
    "skip": "frolic",
    "duck": "dodge, evade, take cover",
    "fall": "collapse, fall down, fall over, slip, faint, die, play dead, pass out",
    "get up": "stand up, rise, get back up, sit up",
    "lie": "lie down, lay, lay down, sleep",
    "sit": "sit down, seat, chair",
    "stretch": "yawn, warm up, limber",
    "yoga": "sun salutation",
    "swim": "breaststroke, backstroke",
    "balance": "tightrope",
    "wave": "greet, hello, goodbye, hi, say hello, say goodbye",
    "clap": "applaud, applause",
    "cheer": "celebrate, victory, triumph",
    "talk": "speak, chat, explain, gesture, converse, conversation, present, tell, speech, story",
    "talk+angry": "argue, shout, yell, quarrel",
    "listen": "nod, shake head, shake his head, shake her head",
    "laugh": "giggle, laughter",
    "cry+sad": "cry, weep, sob",
    "bow": "curtsey, curtsy, take a bow",
    "look around": "look, search, look about, glance, scan, turn head, turn his head, turn her head, turn the head",
    "think": "ponder, thoughtful, wonder, puzzled",
    "signal": "point, direct traffic, referee",
    "pick up": "pick, lift, grab, bend down, bend over",
    "carry": "hold, haul",
    "push": "shove",
    "pull": "drag, tug",
    "throw": "toss, pitch, catch",
    "drink": "sip",
    "eat": "chew, dine",
    "phone": "call, telephone, text",
    "sweep": "mop, broom, rake, vacuum",
    "wipe": "wash, clean, paint, scrub",
    "hammer": "chop, knock, pound",
    "dig": "shovel",
    "dress": "put on, get dressed",
    "play music": "violin, piano, drum, instrument",
    "shoot": "aim, gun, pistol",
    "basketball": "dribble",
    "golf": "putt",
    "soccer": "football, kick a ball, kick the ball",
    "monkey": "ape, gorilla, chimp",
    "chicken": "hen, rooster",
    "dinosaur": "raptor, t rex",
    "fly": "bird, flap, wing, dragon",
    "old": "elderly, decrepit, aged, senior, frail, grandpa, grandma, grandfather, grandmother, geriatric, "
    "doddering, elder",
    "drunk": "drunken, tipsy, drunkard, intoxicated, dizzy, unsteady, wobbly, plastered, hammered, woozy",
    "sneaky": "stealthy, stealth, quiet, silent, secret, thief, spy, ninja, furtive, covert, lurk",
    "happy": "joyful, joy, cheerful, glad, excited, elated, merry, delighted, gleeful, jolly, ecstatic, overjoyed",
    "sad": "gloomy, unhappy, depressed, sorrow, miserable, dejected, tired, weary, melancholy, sorrowful, "
    "downcast, forlorn",
    "angry": "furious, mad, annoyed, anger, rage, frustrated, upset",
    "scared": "afraid, spooked, frightened, fear, terrified, fearful, petrified, panicky, startled, cowardly",
    "zombie": "undead, ghoul, mummy, monster, cadaver, ghoulish",
    "limping": "limp, injured, hurt, wounded, lame, hobble, pain, injury, halting",
    "swaggering": "swagger, cool, confident, proud, cocky",
    "elegant": "graceful, sexy, lavish, catwalk",
    "strong": "muscular, heavy, macho, powerful, heroic",
    "childish": "child, kid, toddler, baby, playful",
    "shy": "timid, bashful",
    "clumsy": "awkward",
    "careful": "cautious, wary",
    "stiff": "rigid, robot, robotic",
    "relaxed": "casual, calm, leisurely",
    "slow": "sluggish",
    "fast": "quick, brisk, rapid, hasty",
    "bouncy": "springy",
    "wild": "crazy, silly, funny",
    "hunched": "hunch, bent over, stooped",
    "tiptoe": "tip toe, on toes",
    "backward": "reverse, back away, back up",
    "sideways": "sidestep, side step, strafe, to the side",
    "turning": "turn, turn around, spin, rotate",
    "cold": "shiver, freezing, tremble",
    "nervous": "anxious, fidget, restless",
}
PHRASES: dict[str, frozenset[str]] = {name: frozenset([name]) for name in CONCEPTS} | {
    word: frozenset(concepts.split("+")) for concepts, words in _WORDS.items() for word in words.split(", ")
}
# Moves that the model was not taught, and whose words or nearest neighbours would ask for another.
UNTAUGHT = frozenset((
    *("swing", "drive", "row", "slide", "dive", "shake", "salute", "raise", "hold hands", "present arms"),
    *("push up", "push ups", "pull up", "pull ups", "sit ups", "throw up"),
))  # fmt: skip
# After an article and a move, as in "carry a box", these name no second move.
THINGS = frozenset(("box", "block", "bow", "chair", "seat", "drum", "dog", "guard", "hammer", "broom"))
_FILLERS = """
a an the this that some someone somebody person people man woman guy girl boy lady character figure human he she they
it his her him their its himself herself themselves i you we one two both is are was were be being been do does did
doing done has have had make makes making made perform take took get start begin keep continue try play act show like
as if way manner style very really quite so too bit little few several lot more most just again back also all of in on
at to for from with by into onto over around about along across ahead forward forwards straight away up down off out
there here and or but while whilst when who which time motion movement animation cycle loop normal ordinary natural
usual floor ground air place spot room street hand arm leg foot feet head body please something good big feel mood
"""
FILLERS = frozenset(_FILLERS.split())
IRREGULAR = {
    **{"ran": "run", "leapt": "leap", "crept": "creep", "snuck": "sneak", "fought": "fight", "threw": "throw"},
    **{"fell": "fall", "sat": "sit", "stood": "stand", "swam": "swim", "drank": "drink", "ate": "eat", "dug": "dig"},
    **{"got": "get", "lying": "lie", "flew": "fly", "spoke": "speak", "swept": "sweep", "wept": "weep", "went": "go"},
    **{"men": "man", "women": "woman", "children": "child", "strode": "stride", "shot": "shoot", "fled": "flee"},
}
