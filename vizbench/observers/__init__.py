"""Whatever looks at pictures and answers."""
