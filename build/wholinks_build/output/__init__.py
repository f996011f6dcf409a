"""A site as a folder: its releases, its files, and swapping in a new build."""
