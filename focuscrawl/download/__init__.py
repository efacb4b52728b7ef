"""Fetching one URL safely: the download handler, the address guard and failures."""
