"""One graph as it is stored: finding a host, reading its lists, and naming neighbours."""
