<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>{{ name }}</title>
    {% for item in news %}<item><title>{{ item }}</title><link>/news.html</link></item>{% endfor %}
    {% for other in neighbours %}<item><title>{{ other.details.news.0 }}</title><link>{{ other.url }}news.html</link></item>{% endfor %}
  </channel>
</rss>
