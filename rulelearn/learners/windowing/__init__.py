"""Learning from more rows than fit in memory. Start at `rounds`."""
