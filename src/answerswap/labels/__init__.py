"""The reference standard: debate, people's labels, and their merge."""
