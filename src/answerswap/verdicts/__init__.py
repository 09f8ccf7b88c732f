"""The table of verdicts, and a baseline to compare monitors with."""
