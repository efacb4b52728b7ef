"""A small made-up web on loopback, to try the crawler with no network."""
