"""Step-numbered solutions: read from a table, imported from a public set, or generated."""
