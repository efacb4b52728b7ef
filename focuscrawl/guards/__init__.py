"""What keeps walls, soft 404s, traps and wasted fetches out of a crawl.

A word, a title or a URL's shape raises a suspicion, which may postpone a URL or ask for a check.
Only the site's behaviour gives a verdict, and later behaviour can revise it.
"""
