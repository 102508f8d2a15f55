"""Builds the ready-made theme model, which names what a clause complains about or praises."""
