"""A function for each figure, from tables to a Matplotlib figure. Notebooks and `audit` call them."""
