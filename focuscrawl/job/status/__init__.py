"""How a job's crawl has gone."""
