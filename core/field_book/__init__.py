"""Field books and field maps, and which plot each of their entries belongs to."""
