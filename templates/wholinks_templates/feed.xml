<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ feed.id }}</id>
<title>New linkers of {{ watched.name }}</title>
<subtitle>{{ site.title }}{% if feed.caveat %} · {{ feed.caveat }}{% endif %}</subtitle>
<updated>{{ feed.updated }}</updated>
<author><name>{{ site.creator or site.title }}</name></author>
{% if site.base_url %}
<link rel="self" type="application/atom+xml" href="{{ site.base_url }}{{ watched.folder }}new.atom"/>
{% endif %}
<link rel="alternate" type="text/html" href="{{ site.base_url or '../../' }}{{ watched.report }}"/>
{% if site.license %}
<rights>{{ site.license }}</rights>
{% endif %}
{% for entry in feed.entries %}
<entry><id>{{ entry.id }}</id><updated>{{ entry.updated }}</updated><title>{{ entry.title }}</title><link href="{{ entry.url }}"/><content type="text">{{ entry.text }}</content></entry>
{% endfor %}
</feed>
