"""Finding the flights and bands that a trait needs. Arrays in and out, as in `models`."""
