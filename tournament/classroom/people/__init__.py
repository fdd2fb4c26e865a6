"""Whose mark it is: names, groups and the roster."""
