"""Any kind of policy as a batch policy, with its episodes kept apart."""
