"""A site or a snapshot as a source."""
