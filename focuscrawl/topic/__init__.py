"""The topic model: its file, its scores and the word knowledge around it."""
