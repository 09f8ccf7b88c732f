"""What the offline HTML pages share: safe embedding, and rendered Markdown and maths."""
