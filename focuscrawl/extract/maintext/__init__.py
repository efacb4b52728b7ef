"""Telling a page's main text from its template."""
