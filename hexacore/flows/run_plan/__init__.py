"""`hexacore run`: headless agents work through a plan, and each step is verified or rolled back."""
