"""The parts of the default strategy: a link's features, their stored form, and the model."""
