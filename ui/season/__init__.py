"""The parts of the Season page."""
