"""Practice sheets (字帖)."""
