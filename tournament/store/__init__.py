"""The database of results, its keys, and the runs in it."""
