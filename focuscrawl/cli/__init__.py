"""Arguments and printing, a module for each command."""
