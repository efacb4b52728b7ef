"""The ways of ordering links, each a small scorer on the interface in base.py."""
