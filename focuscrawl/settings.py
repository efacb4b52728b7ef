"""The Scrapy project's settings. The spider brings its own: see `addon.py`."""

BOT_NAME = "focuscrawl"
SPIDER_MODULES = ["focuscrawl.spiders"]
COMMANDS_MODULE = "focuscrawl.cli.scrapy_commands"
LOG_LEVEL = "WARNING"
