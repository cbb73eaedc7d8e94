"""Generated motion: a flow-matching model, guided by keys, a path, a style, a reference and text."""
