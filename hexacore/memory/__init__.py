"""What lasts between sessions: plans, lessons, decisions, the profile, the registry, and their search."""
