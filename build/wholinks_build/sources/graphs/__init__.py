"""Graph files. Each is read into a table of edges and a table of nodes, and goes on as any link list."""
