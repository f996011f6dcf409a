"""Backlinks with their pages, anchors and dates. They are kept by host name, beside the graphs."""
