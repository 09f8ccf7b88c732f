"""Monitors: what they are shown, and how what they return is read."""
