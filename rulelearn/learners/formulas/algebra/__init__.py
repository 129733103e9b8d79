"""The search's own expressions: how they are built, fitted to rows and written for people."""
