"""One block: the draws, the round loop and the books."""
