"""From files and Python values to rows, and splits of them without leaks."""
