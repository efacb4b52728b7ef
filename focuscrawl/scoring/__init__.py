"""A page's score: the topic as given, and what the crawl and its labels add. No I/O."""
