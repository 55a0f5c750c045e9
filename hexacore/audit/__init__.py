"""The architecture audit: the import graph of a workspace, and the rules that it must keep.

`inventory` finds the source files, `scans` has the parser processes read them, `graph` resolves their
imports, `rules` judges those, and `report` gives the results. `impact` follows a change through the graph.
"""
