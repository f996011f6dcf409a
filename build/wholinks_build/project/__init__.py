"""A project: `wholinks.toml`, the workflow that `init` writes beside it, and the update that this workflow runs."""
