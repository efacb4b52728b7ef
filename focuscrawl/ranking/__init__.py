"""Evidence to priority. Nothing here reads a disk or the network."""
