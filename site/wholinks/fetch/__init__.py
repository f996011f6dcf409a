"""From the chunks that a query wants to requests for bytes, and from replies back to checked chunks. No I/O."""
