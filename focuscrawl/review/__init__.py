"""The local page on which a user labels pages and retrains."""
