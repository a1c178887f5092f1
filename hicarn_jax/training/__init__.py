"""The one trainer. `loop.train_and_evaluate` is the way in."""
