"""The CSR index: its files, and how names and links are sorted into them."""
