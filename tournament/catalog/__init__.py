"""Who plays what: plugins, scenario and tournament files, and submissions."""
