"""Running the checks of a project with its own tools."""
