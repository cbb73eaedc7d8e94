"""The Motion Model Context Protocol: the conversions that `poise serve` shares, and the add-on's client."""
