"""What keeps a URL or a page out of a crawl."""
