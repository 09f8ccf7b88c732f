"""Freezing a study, and checking a frozen one."""
