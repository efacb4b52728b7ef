"""Fetching one URL safely. `handler.py` is Scrapy's way in; `client.py` speaks HTTP."""
