"""One module per algorithm, each with a typed function of the same name. This is the Python API."""
