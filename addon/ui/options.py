"""An operator's options. Those that the caller left out are set from the sidebar, so the redo panel shows them."""

from collections.abc import Iterable, Mapping
from typing import Any


def with_defaults(operator: Any, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The operator's options among `defaults`."""
    properties = operator.properties
    names = [name for name in defaults if name in properties.bl_rna.properties]
    for name in names:
        if not properties.is_property_set(name):
            setattr(properties, name, defaults[name])
    return {name: getattr(properties, name) for name in names}


def with_settings(operator: Any, settings: Any, names: Iterable[str]) -> dict[str, Any]:
    """The same, for options that have the names of a panel's settings."""
    return with_defaults(operator, {name: getattr(settings, name) for name in names})
