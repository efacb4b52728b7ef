"""Tables and search indexes that follow a job."""
