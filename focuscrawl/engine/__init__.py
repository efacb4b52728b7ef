"""A crawl without its network: leasing URLs and storing their results, a step at a time."""
