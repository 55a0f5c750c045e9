"""Plans that run step by step: the next prompt, a step's report, and the unattended loop."""
