"""Reads every kind of source into a raw graph: link lists, web archives, Common Crawl, an index or a site."""
