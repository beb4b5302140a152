"""Each measure once, as a function of counts, with its intervals and tests."""
