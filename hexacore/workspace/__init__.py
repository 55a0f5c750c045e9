"""The user's folder, and the basic services on it: paths, projects, stacks, processes, locks and runs.

`checkpoints` undoes changes to it, and `private_state` holds what HexaCore keeps about it in the user's home.
"""
