"""Scaffolding: writing a new slice into a project, which is called the host. `write` is the way in."""
