"""`export`: one graph of a site as a table or a graph file, for other programs."""
