"""What a crawl stores: frontier, hosts, pages and link graph, in SQLite or PostgreSQL."""
