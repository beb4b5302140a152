"""Methods that change what training optimises."""
