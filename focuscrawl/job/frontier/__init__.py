"""Every known URL and origin, and what the guards have learned of them."""
