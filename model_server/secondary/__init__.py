"""Secondary motion: chains of bones that swing behind whatever carries them. No humanoid is needed."""
