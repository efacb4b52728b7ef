"""Commands for `scrapy`, by the COMMANDS_MODULE setting."""
