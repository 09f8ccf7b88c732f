"""What only the published study needs: its importer, claims, post, paper and tables."""
