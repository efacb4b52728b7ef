"""A job's report and datasheet, as one HTML page."""
