"""Index policies whose work is compiled, so that the engine can play them without Python."""
