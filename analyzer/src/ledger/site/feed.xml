<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en">
<id>{{ id }}</id>
<title>The ledger: who may read the watched domains</title>
<subtitle>{{ notice }}</subtitle>
<author><name>The ledger's keeper</name></author>
<updated>{{ updated or "1970-01-01T00:00:00Z" }}</updated>
<link rel="self" type="application/atom+xml" href="{{ base }}feed.xml"/>
<link rel="alternate" type="text/html" href="{{ base }}index.html"/>
{% for entry in entries %}
<entry>
<id>{{ entry.id }}</id>
<title>{{ entry.domain }} {{ entry.document | shortened(100) }}: {{ entry.run.details[0] | printable | shortened(120) }}{{ ", and more" if entry.run.details | length > 1 else "" }}</title>
<updated>{{ entry.run.from }}</updated>
<link rel="alternate" type="text/html" href="{{ base }}{{ entry.file }}#e{{ entry.run.event }}"/>
<category term="{{ entry.domain }}"/>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
<p>It changed between {{ entry.run.changedSince }} and {{ entry.run.from }}.{% if entry.run.falseTime %} That time cannot be believed: {{ entry.run.falseTime }}.{% endif %}</p>
<ul>{% for line in entry.run.details %}<li>{{ line | printable }}</li>{% endfor %}</ul>
</div></content>
</entry>
{% endfor %}
</feed>
