"""From an index to the data files of a site. Each module mirrors one of `wholinks.format.chunks`."""
