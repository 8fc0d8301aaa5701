from tests.support.content_routes import PUBLIC_PAGES, STAMP, URL, Reveal, finds

REVEALS = [
    Reveal("catalog:record", PUBLIC_PAGES, finds(f"/web/{STAMP}/{URL}", "/records/{site.record.pk}/")),
    Reveal("catalog:sites", PUBLIC_PAGES, finds(f"/web/{STAMP}/{URL}", "/collections/?format=csv")),
    Reveal("catalog:mods", PUBLIC_PAGES, finds('displayLabel="Archived site"', "/records/{site.record.pk}/mods.xml")),
    Reveal("catalog:marcxml", PUBLIC_PAGES, finds(">Archived site<", "/records/{site.record.pk}/marc.xml")),
]
