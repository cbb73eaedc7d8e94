"""Training in torch. The extension zip leaves this package out."""
