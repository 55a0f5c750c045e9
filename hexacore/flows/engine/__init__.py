"""The engine: one embedded Prefect server for all of a user's processes, and the running of flows on it.

- Finding and starting it, without Prefect: `state`, `connection`, `control`, `reachability`, `database`.
- Its own process: `serve`, with `gate`, `janitor`, `nightly` and `schedule`.
- A process that runs a flow: `bootstrap`, then `launch`, `hosting` and `reporting`.
- `patches` has all that depends on Prefect's internals.
"""
