"""Proof by running: experiments in a scratch copy that show whether the tests cover a change."""
