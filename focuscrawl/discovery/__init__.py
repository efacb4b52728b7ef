"""Finding start URLs: by asking search engines, or from an earlier job's links."""
