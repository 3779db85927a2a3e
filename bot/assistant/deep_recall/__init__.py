"""Deep recall: the model writes programs over memory until it can answer."""
