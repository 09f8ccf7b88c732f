"""The shared figure style, and the runner for the notebooks that draw in it."""
