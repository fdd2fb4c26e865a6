"""A competition that runs for weeks: sealing it, checking entries, and publishing boards."""
