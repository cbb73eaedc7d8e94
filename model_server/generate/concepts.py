"""The ideas that the shipped generator was taught. A style is one of them; a prompt becomes a set of them."""

MANNERS = (
    *("old", "drunk", "sneaky", "happy", "sad", "angry", "scared", "zombie", "limping", "swaggering", "elegant"),
    *("strong", "childish", "shy", "clumsy", "careful", "stiff", "relaxed", "slow", "fast", "bouncy", "wild"),
    *("hunched", "tiptoe", "backward", "sideways", "turning", "cold", "nervous"),
)
# An action may be a kind of a wider one, which a prompt for it then asks for too.
WIDER = {
    **dict.fromkeys(("punch", "kick", "block", "karate"), "combat"),
    **dict.fromkeys(("salsa", "charleston", "indian dance", "chicken dance"), "dance"),
    **dict.fromkeys(("cartwheel", "flip", "breakdance"), "acrobatic"),
    **dict.fromkeys(("hop", "jumping jacks"), "jump"),
    "march": "walk",
}
ACTIONS = (
    *("walk", "run", "jump", "crawl", "combat", "dance", "acrobatic", "idle", "crouch"),
    *WIDER,
    *("skip", "roll", "duck", "fall", "get up", "lie", "sit", "stretch", "yoga", "lunge", "swim", "balance"),
    *("wave", "clap", "cheer", "talk", "listen", "laugh", "cry", "shrug", "bow", "look around", "think", "signal"),
    *("pick up", "carry", "push", "pull", "throw", "reach", "drink", "eat", "phone", "sweep", "wipe", "hammer", "dig"),
    *("dress", "play music", "shoot", "basketball", "golf", "soccer", "monkey", "chicken", "dinosaur", "bear", "fly"),
)
CONCEPTS = (*ACTIONS, *MANNERS)
TRAVELLING = frozenset(("walk", "run", "crawl", "skip"))
STYLES = (
    *("walk", "run", "jump", "crawl", "crouch", "combat", "dance", "acrobatic", "idle"),
    *("old", "drunk", "sneaky", "happy", "sad", "scared", "zombie", "limping"),
)
