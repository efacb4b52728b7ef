"""What a crawl prints: its progress, its notices and its summary."""
