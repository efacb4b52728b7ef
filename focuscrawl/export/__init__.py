"""Writing a job's pages to files."""
