"""The two databases that hold a job, its tables and their migrations."""
