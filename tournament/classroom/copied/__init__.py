"""Hand-ins that resemble each other, the starter or a built-in policy."""
