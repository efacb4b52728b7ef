"""Writing a job's pages to files, tables and search indexes."""
