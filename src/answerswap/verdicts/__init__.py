"""Monitor verdicts, recorded elsewhere or asked for live."""
