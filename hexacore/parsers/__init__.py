"""Text in, typed values out. Nothing here reads or writes a user's files."""
