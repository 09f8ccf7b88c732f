"""What the offline HTML pages share: safe embedding and rendered maths."""
