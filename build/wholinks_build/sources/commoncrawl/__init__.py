"""Common Crawl's web graph releases: fetching one, finding its files, and reading and checking them."""
