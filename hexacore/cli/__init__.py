"""The command line. `main` collects the `COMMANDS` of the other modules, most of which call a tool."""
