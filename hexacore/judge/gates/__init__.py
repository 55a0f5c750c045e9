"""Gates: the commands that test, lint or type-check, or run HexaCore, in CI, in hooks and in scripts.

`sources` finds where each side of a change starts them, `following` follows the calls from there to the
tools, and `comparison` tells which of the base's gates today's tree has weakened.
"""
