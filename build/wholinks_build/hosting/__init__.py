"""Putting a site on a host: what each host needs, the preview server, checking and uploading."""
