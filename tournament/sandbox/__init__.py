"""A child process for somebody else's code: both its ends, its limits and its confinement."""
