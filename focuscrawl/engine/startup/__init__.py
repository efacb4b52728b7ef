"""From a user's options to a job that is ready for its first step."""
