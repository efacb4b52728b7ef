"""The thin Scrapy parts that carry out what `steering` decides."""
