"""The priority of each link: strategies, online learning and tunnelling. No I/O."""
