"""From a file to a float32 matrix: cards, the reader, cell checks and fitted preprocessing."""
