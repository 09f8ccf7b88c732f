"""What a study declares: its config, its conditions and the outputs that they allow."""
