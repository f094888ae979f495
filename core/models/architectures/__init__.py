"""The kinds of member that a model is made of. Each is a `Predictor`."""
