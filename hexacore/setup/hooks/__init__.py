"""Claude Code's hooks: the briefing, a checkpoint for each prompt, and a verification before stopping."""

DEFAULT_BUDGET_SECONDS = 60
