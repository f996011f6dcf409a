"""The site format, as `docs/format.md` specifies it: the manifest, and what each kind of chunk holds."""
