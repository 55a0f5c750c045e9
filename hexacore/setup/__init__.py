"""Setting a repository and its agents up: `init`, `doctor`, the clients' hooks and the briefing."""
