"""Telling a body's format, and reading those other than HTML."""
