"""Where code lives, what it imports, and its digest."""
