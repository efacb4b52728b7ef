"""Blocks written out as plain text, Markdown or chunks."""
