"""A crawl without its network: what to lease next, and what each result does to the job."""
