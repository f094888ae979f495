"""The Python environment that the plugin sets up for its worker."""
