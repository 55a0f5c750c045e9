"""Cloning an existing slice under a new name, as `like` asks. `drafter` is the way in."""
