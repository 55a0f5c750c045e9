"""Lessons: how they are stored, scored and matched to failures. `memory.learning` is what writes them."""
