"""One client and one reply cache for monitors, generators and debaters."""
