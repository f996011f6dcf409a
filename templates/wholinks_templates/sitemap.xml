<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for file in files %}
<url><loc>{{ site.base_url }}{{ file }}</loc></url>
{% endfor %}
</urlset>
