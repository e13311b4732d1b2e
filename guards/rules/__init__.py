"""What the guard blocks, one topic to a module."""
