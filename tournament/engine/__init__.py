"""Plays matches: the draws, the round loop, scheduling and the result store."""
