"""From downloads, archives and files to students and their policies."""
