"""The strategies that order links, each a small scorer on the interface in base.py."""
