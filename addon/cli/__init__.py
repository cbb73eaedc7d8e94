"""The `poise` command. It is in the wheel, and left out of the zip."""
