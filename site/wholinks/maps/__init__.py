"""A map of a host's neighbours: its communities, its layout, its picture and its files. Nothing here reads a graph."""
