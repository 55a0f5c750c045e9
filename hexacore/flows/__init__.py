"""Runs of several steps: the walk over a pipeline, verification, the Prefect flows, their engine and workers.

No other package imports Prefect, and a verification does not either.
"""
