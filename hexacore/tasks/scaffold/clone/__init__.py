"""Copying an existing slice under a new name."""
