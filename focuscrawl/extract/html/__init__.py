"""Parsing HTML into blocks of text and links."""
