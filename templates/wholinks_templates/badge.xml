{% set label, count = parts %}
<svg xmlns="http://www.w3.org/2000/svg" width="{{ label.width + count.width }}" height="20" role="img">
<title>{{ title }}</title>
<rect width="100%" height="20" rx="3" fill="#4a525c"/>
<rect x="{{ count.left }}" width="{{ count.width }}" height="20" rx="3" fill="#0a6a5c"/>
<rect x="{{ count.left }}" width="4" height="20" fill="#0a6a5c"/>
<g fill="#fff" font-family="Verdana, 'DejaVu Sans', sans-serif" font-size="11" text-anchor="middle">
{% for part in parts %}
<text x="{{ part.left + part.width / 2 }}" y="14" textLength="{{ part.text_width }}">{{ part.text }}</text>
{% endfor %}
</g>
</svg>
