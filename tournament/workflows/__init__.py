"""What `check`, `replay`, `export`, `reproduce` and `new` do."""
