"""Judging a job's stored pages again."""
