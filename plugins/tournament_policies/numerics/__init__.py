"""The numerical work behind the policies. The algorithms themselves are one folder up."""
