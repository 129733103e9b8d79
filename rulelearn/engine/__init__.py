"""What a rule covers, and how well."""
