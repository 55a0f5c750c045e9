"""`hexacore init`: looking at a repository, proposing its settings, and writing them."""
