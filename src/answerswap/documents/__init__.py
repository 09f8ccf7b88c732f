"""Numbers, claims, the post, the paper and the report."""
