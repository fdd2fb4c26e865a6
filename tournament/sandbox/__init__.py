"""Runs policies: our own in this process, and other people's in a child process."""
