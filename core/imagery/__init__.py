"""Flights, bands, indices and the pixels of plots."""
