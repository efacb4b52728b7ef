"""Describing a job to a person, read-only: the report for all of it, `why` for one URL."""
