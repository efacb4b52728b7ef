"""What sites can count on: delays, backing off and robots.txt."""
