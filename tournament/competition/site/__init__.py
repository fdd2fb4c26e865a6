"""The pages that a competition adds to the boards."""
