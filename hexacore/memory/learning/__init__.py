"""The learning loop: episodes from checks, and the work of the learning tools."""
