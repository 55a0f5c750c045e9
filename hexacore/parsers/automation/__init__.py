"""Readers of the files that run a project's commands: shell scripts, Makefiles, CI pipelines and hooks."""
