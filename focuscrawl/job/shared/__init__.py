"""A worker's view of a job in PostgreSQL: it writes in batches, beside the other workers."""
