"""An index's files and columns."""
