"""Web archives: each is reduced to its host pairs in a process of its own, and the result is kept."""
