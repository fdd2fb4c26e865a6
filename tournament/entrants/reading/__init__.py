"""Find the policy in somebody's files, without running them."""
