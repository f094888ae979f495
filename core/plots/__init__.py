"""Plot outlines and attributes."""
