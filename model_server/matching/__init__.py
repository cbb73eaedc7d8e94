"""Motion matching: a library of clips, a search over their frames, and a performance along a route."""
