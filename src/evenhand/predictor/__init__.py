"""A fitted model as plain data: an encoder and a few kinds of node."""
