"""A simulated wheat trial with known truth."""
