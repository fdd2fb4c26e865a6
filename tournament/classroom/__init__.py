"""From standings to points, gradebooks and feedback."""
