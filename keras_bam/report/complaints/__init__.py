"""What reviews complain about and praise."""
