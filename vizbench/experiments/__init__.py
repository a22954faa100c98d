"""Published experiments with people, redrawn, and how far an observer agrees with them."""
