"""The bundled tasks of the `verify` pipeline, and the comparison of a tree with its base that they use."""
