"""A scenario's own data, from a CSV file or a DataFrame and back."""
