"""The I/O that serves a plan outside the browser: files and HTTP."""
