"""What the benchmarks of questions and of the page share: the graph, the server, and the other tools."""
