"""Link lists: each format becomes a `Table`, whose batches of `Rows` are collected into parts of a graph."""
