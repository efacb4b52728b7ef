"""The parts of the default strategy: what a link says, what is kept of it, and what is learned."""
