"""Cuts a release around some sites while it is read, with no index of the whole graph."""
