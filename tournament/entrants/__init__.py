"""Somebody's code on its way to play: find the policy, import it, and play it in batches."""
