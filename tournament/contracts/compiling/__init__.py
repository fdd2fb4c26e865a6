"""Machine code: how a kernel is compiled, and when what was compiled may be used again."""
