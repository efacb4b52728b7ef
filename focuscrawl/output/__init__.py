"""What is made of a job: exports, search, the report and the review."""
