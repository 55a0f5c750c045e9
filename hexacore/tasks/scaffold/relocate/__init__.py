"""Moving a slice from where its templates put it to where the project's `layout` keeps slices."""
