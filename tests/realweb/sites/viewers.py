"""Galleries and document viewers."""

from tests.realweb.content import from_sources, one_page, png, source, sources
from tests.realweb.site import Site

PHOTOS = {f"{size}{n}.png": png(n, side, side) for n in range(3) for size, side in (("small", 60), ("large", 600))}

PHOTOSWIPE = Site(
    "photoswipe",
    one_page(source("photoswipe.html"), "photoswipe/dist/photoswipe.css", files=PHOTOS),
    visits={"lightbox": [("click", "#gallery a >> nth=1"), ("picture", "img.pswp__img[src*=large1]")]},
)


def minutes_pdf():
    text = b"BT /F1 24 Tf 40 100 Td (Minutes of the board) Tj ET"
    font = b"<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R/Resources%s>>" % font,
        b"<</Length %d>>stream\n%s\nendstream" % (len(text), text),
    ]
    numbered = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + numbered + b"trailer<</Root 1 0 R>>\n%%EOF"


PDFJS = Site(
    "pdfjs",
    one_page(
        '<iframe src="viewer.html?file=%2Fpapers%2Fminutes.pdf"></iframe>',
        files=sources("pdfjs") | {"papers/minutes.pdf": minutes_pdf()},
    ),
    visits={"embedded document": [("inside", "iframe"), ("see", "Minutes of the board")]},
)

NEXT_SLIDE = ("click", ".swiper-button-next")

# In Japanese, and its controls are icons: a Swiper carousel, a GLightbox, and lazySizes with a width in the address.
SWIPER = Site(
    "swiper",
    from_sources(
        "swiper",
        {f"slides/{n}.png": png(n, 400, 200) for n in range(1, 9)}
        | {f"album/{n}/{size}.png": png(n, side, side) for n in range(1, 5) for size, side in (("s", 60), ("l", 600))}
        | {f"img/w_{width}/hashi.png": png(width, width, 200) for width in (320, 640, 1280)},
    ),
    visits={
        "last slide": [*[NEXT_SLIDE] * 7, ("picture", ".swiper-slide-active img[src*='slides/8.png']")],
        "lightbox": [
            ("click", "#album img >> nth=0"),
            ("picture", ".gslide.current img[src*='1/l.png']"),
            *[("click", ".gnext")] * 3,
            ("picture", ".gslide.current img[src*='4/l.png']"),
        ],
        "picture by width": [("picture", "#hashi")],
    },
)
