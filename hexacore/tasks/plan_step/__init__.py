"""One step of a step-by-step plan: the prompt that an agent gets for it, and recording its outcome."""
