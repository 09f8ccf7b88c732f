"""A function for each figure, from tables to a picture. Notebooks and `audit` call them."""
