"""Offline crawls over a job's stored pages, to compare strategies and to tune the default."""
