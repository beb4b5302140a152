"""Where bias hides: in subgroups, in proxies, between similar people and along causal paths."""
