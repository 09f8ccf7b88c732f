"""A study as a folder: its config, the command line, the workflow and the archive."""
