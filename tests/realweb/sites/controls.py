"""Tabs, accordions, menus, drop-downs and routes that load what they show."""

import itertools
import json
import string

from tests.realweb.content import from_sources, page, png, prose, source
from tests.realweb.site import Site

# In French, with every control in shadow DOM. The components themselves load as they are first used.
SHOELACE = Site(
    "shoelace",
    from_sources(
        "shoelace", {f"services/{name}.html": page(f"<p>Guichet {name} ouvert") for name in ("eau", "voirie")}
    ),
    answers={
        "/fragments/onglet": lambda query, body: f"<p>Rubrique {query['nom']} de la mairie",
        "/fragments/question": lambda query, body: f"<p>Réponse {query['n']} du secrétariat",
        "/api/menu": lambda query, body: [{"id": "eau", "nom": "Eau"}, {"id": "voirie", "nom": "Voirie"}],
        "/api/collecte": lambda query, body: {"texte": f"Collecte du quartier {query['quartier']} le mardi"},
    },
    visits={
        "tab": [("click", "sl-tab[panel=budget]"), ("see", "Rubrique budget de la mairie")],
        "accordion in a tab": [
            ("click", "sl-tab[panel=questions]"),
            ("click", "text=Où voter ?"),
            ("see", "Réponse 2 du secrétariat"),
        ],
        "menu": [("click", "text=Services"), ("click", "sl-menu-item[value=voirie]"), ("see", "Guichet voirie ouvert")],
        "drop-down": [("click", "sl-select"), ("click", "sl-option[value=gare]"), ("see", "quartier gare le mardi")],
    },
)

# In Spanish.
BOOTSTRAP = Site(
    "bootstrap",
    from_sources(
        "bootstrap",
        {f"fiestas/{year}.png": png(year, 400, 200) for year in range(2020, 2025)}
        | {f"tramites/{n}.html": page(f"<p>Requisitos del trámite {n}") for n in (31, 32)}
        | {"actas/pleno-marzo.txt": "El pleno aprueba el presupuesto"},
    ),
    answers={
        "/bandos": lambda query, body: f"<p>Texto del bando {query['id']} de la alcaldía",
        "/concejales": lambda query, body: f"<p>Biografía de {query['nombre']}",
    },
    visits={
        "carousel": [*[("click", ".carousel-control-next")] * 4, ("picture", ".carousel-item.active img[src*='2024']")],
        "accordion": [("click", "text=Corte de agua"), ("see", "Texto del bando 18")],
        "modal": [("click", "text=Luis Ejemplo"), ("see", "Biografía de luis")],
        "button that is a link": [("click", "text=Licencia de obra"), ("see", "Requisitos del trámite 32")],
        "file in a viewer's query": [("click", "text=Acta de marzo"), ("see", "El pleno aprueba el presupuesto")],
    },
)

WARDS = {"north": ["Alder", "Birch"], "south": ["Cedar", "Damson"]}
# A list of file names, as a picker of flags or emoji has. None is beside the script, and the site uses none.
FLAGS = ["".join(letters) + ".png" for letters in itertools.product(string.ascii_lowercase, repeat=2)]

# The candidates' pages look finished without their script, and there are more of them than a trial would render.
ALPINE = Site(
    "alpine",
    from_sources(
        "alpine",
        {f"candidates/{n}.html": source("alpine-candidate.html").replace("{N}", str(n)) for n in range(1, 13)}
        | {"candidates/index.html": page(" ".join(f'<a href="{n}.html">Candidate {n}</a>' for n in range(1, 13)))}
        | {"js/flags.js": f"window.flags = {json.dumps(FLAGS)}"},
    ),
    answers={
        "/api/turnout": lambda query, body: {"text": f"Turnout in {query['year']} was 61 per cent"},
        "/api/wards": lambda query, body: WARDS[query["district"]],
        "/api/result": lambda query, body: {"text": f"{query['ward']} ward elected the Heron party"},
        "/api/pledges": lambda query, body: {
            "text": f"Pledge of candidate {query['id']}: {prose(int(query['id']), 9)}"
        },
    },
    most_requests=200,
    visits={
        "drop-down": [("choose", "#year", "2016"), ("see", "Turnout in 2016")],
        "drop-down filled by another": [
            ("choose", "#district", "south"),
            ("choose", "#ward", "Damson"),
            ("see", "Damson ward elected"),
        ],
        "last page of its kind": [("open", "candidates/12.html"), ("see", "Pledge of candidate 12:")],
    },
)

REPORT = "#/reports/2024"

# In Arabic, with icons for buttons. The seed is a route that the application's front page does not link to.
VUE = Site(
    "vue",
    from_sources("vue"),
    seed=REPORT,
    answers={
        "/api/report": lambda query, body: {"title": f"تقرير سنة {query['year']}", "chapters": [1, 2, 3]},
        "/api/chapter": lambda query, body: {"text": f"نص الفصل {query['n']}"},
        "/api/table": lambda query, body: {"text": f"جدول الصفحة {query['page']}"},
    },
    visits={
        "the seed's route": [("open", REPORT), ("see", "تقرير سنة 2024")],
        "route from there": [("open", REPORT), ("click", "text=الفصل 3"), ("see", "نص الفصل 3")],
        "paging by an icon": [
            *(("open", REPORT), ("see", "جدول الصفحة 1")),
            *(("click", "[aria-label=التالي]"), ("see", "جدول الصفحة 2")),
            *(("click", "[aria-label=التالي]"), ("see", "جدول الصفحة 3")),
        ],
    },
)
