"""Examples in, short IF-THEN rules out."""
