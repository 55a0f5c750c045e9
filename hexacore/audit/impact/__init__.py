"""Which code a change can reach: the import graph, and what each language does beside importing."""
