"""What each hand-in earns by the grading rules."""
