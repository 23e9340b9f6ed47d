"""How fast each product's trials come out of its database."""
