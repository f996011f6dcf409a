"""Graphs made from an index: folded to domains, cut down, or without some hosts."""
