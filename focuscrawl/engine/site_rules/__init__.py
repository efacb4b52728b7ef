"""Fetching what a site says to crawlers: robots.txt and tdmrep.json."""
