"""Which Poise is installed."""

from importlib import metadata


def version() -> str:
    try:
        return metadata.version("poise")
    except metadata.PackageNotFoundError:
        return "(not installed)"
