"""Read a platform's gradebook, and fill in a copy."""
