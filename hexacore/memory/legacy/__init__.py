"""Readers of the files that the Node.js HexaCore left in a project. None of those files is ever written.

Each reader converts what it finds, so that no module outside this package knows the files' shapes.
"""
