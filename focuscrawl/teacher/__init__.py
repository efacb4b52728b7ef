"""A language model that labels a few pages, for the crawl's own model to learn from."""
