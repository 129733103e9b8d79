"""Terms, conditions, rules and trees as frozen values, with their parsers and printers."""
