"""Characters on their way to a game engine: as files, and as a stream of poses."""
