"""The commands that ask a site a question."""
