"""Trees and networks: training them, storing them, and predicting with them."""
