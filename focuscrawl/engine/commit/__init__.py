"""One handler for each outcome of a fetch. The caller saves the origin and the URL."""
