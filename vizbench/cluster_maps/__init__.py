"""Which clusters a network map hides."""
