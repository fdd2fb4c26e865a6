"""What was entered when, and where each version is kept."""
