"""What a user can choose: a crawl's options, scope and policy."""
