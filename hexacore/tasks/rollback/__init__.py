"""Checkpoints as users see them: create, list, compare with the disk, and roll back."""
