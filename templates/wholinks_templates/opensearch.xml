<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
<ShortName>{{ site.title[:16] }}</ShortName>
<Description>Who links to a site, in {{ site.title[:900] }}</Description>
<InputEncoding>UTF-8</InputEncoding>
<Url type="text/html" template="{{ site.base_url }}index.html?q={searchTerms}"/>
</OpenSearchDescription>
