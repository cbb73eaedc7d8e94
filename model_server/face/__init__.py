"""Speech and faces: sound in, curves of visemes, expressions and accents out."""
