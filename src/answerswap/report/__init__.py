"""The audit in words: the report, the methods, and the numbers for a paper."""
