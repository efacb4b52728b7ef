"""One page's analysis, and the processes that do it."""
