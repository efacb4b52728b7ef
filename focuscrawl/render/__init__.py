"""Running a page's scripts in Chromium. Start at `renderer.py`."""
