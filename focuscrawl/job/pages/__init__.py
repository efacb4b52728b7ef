"""The fetched pages: storing them, their duplicates, and reading them out."""
