"""What game engines take: clips on a clean skeleton, their files, and the VMC protocol."""
