"""Which runs a table or a search needs. Imports no torch."""
