"""Three whole shots, made through the console API. See docs/examples.md."""
