"""What sites can count on: delays, backing off, robots.txt and keeping out of traps."""
