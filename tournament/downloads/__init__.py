"""From a platform's download to whose files are whose."""
