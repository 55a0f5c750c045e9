"""Full-text search of rules, decisions and lessons, in English and Spanish. Start at `query`."""
