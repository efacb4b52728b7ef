"""The file formats of an export, and the remote places that take a file."""
