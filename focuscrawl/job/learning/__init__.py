"""What a job has learned: its models, labels and scores."""
