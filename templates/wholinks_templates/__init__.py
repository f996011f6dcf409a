"""The Jinja2 templates of a site's pages."""
