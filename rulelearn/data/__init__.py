"""Tables and facts, the bridge between them, and their readers."""
