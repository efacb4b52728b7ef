"""Labelled pages to a topic model, and its evaluation."""
