"""Scoring pages and ranking links. Nothing here reads a disk or the network."""
