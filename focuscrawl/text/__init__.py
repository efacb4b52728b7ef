"""One analyser for training, crawling and search."""
