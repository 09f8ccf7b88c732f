"""Statistics on labels and verdicts."""
