"""Searching a job's pages."""
