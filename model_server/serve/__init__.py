"""`poise serve`: the generator over HTTP, speaking MMCP. The zip leaves this out."""
