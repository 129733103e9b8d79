"""A formula for each region: exact (`pieces`), curved by category (`groups`), or `linear_rules`."""
