"""A benchmark that anyone can repeat: six real manuals, built into a web from Debian's packages."""
