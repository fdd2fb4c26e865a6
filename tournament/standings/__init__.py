"""From per-episode numbers to intervals, ranks and comparisons. Pure functions."""
