"""How Poise refuses."""


class PoiseError(Exception):
    """A refusal. The message names the cause and the way out, and nothing has changed."""
