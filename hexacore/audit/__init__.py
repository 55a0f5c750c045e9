"""What is known of the code: resolved imports, the graph and its rules."""
