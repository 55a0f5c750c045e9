"""The tools, prompts and resources. `spec` says what a tool is, and `catalog` lists and calls them.

Tools import their tasks when called: listing them, or running one, must not pay for all the others.
"""
