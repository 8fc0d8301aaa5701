"""A wiki of eight articles with two revisions each, on Debian's MediaWiki."""

import os

from tests.realweb.content import copy_application, prose, write
from tests.realweb.programs import run
from tests.realweb.servers import php
from tests.realweb.site import Site

TABLE = '{| class="wikitable sortable"\n! River !! Length\n|-\n| Wend || 30\n|-\n| Alder || 12\n|}'


def make(folder, url):
    www = folder / "www"
    copy_application("/usr/share/mediawiki", www, "./LocalSettings.php", "./extensions*")

    def maintain(script, *words):
        run("php", f"maintenance/{script}", *words, cwd=www, env=os.environ | {"MW_INSTALL_PATH": str(www)})

    database = ("--dbtype=sqlite", f"--dbpath={folder}/db")
    places = (f"--server={url[:-1]}", "--scriptpath=", f"--confpath={www}")
    maintain("install.php", *database, *places, "--pass=an unused password", "River Wiki", "Editor")
    for edition in range(2):
        texts = {
            f"River {n}": f"{prose(n + edition)} See [[River {(n + 1) % 8}]]. [[Category:Rivers]]" for n in range(8)
        }
        texts["Main Page"] = f"{prose(edition)}\n{TABLE}\n" + " ".join(f"[[{name}]]" for name in texts)
        write(folder / "texts", {f"{name}.txt": text for name, text in texts.items()})
        maintain("importTextFiles.php", "--overwrite", "--rc", *sorted((folder / "texts").iterdir()))


ARTICLE = [("click", "text=River 3"), ("see", "See River 4")]

MEDIAWIKI = Site(
    "mediawiki",
    make,
    server=lambda folder, url: php(folder / "www", url),
    most_requests=1000,
    debian_packages=("mediawiki", "php-cli", "php-intl", "php-mbstring", "php-sqlite3", "php-xml"),
    visits={
        "article": ARTICLE,
        "history": [*ARTICLE, ("click", "#ca-history a"), ("see", "Revision history")],
        "sortable table": [
            ("click", "th.headerSort >> nth=0"),
            ("true", "document.querySelector('.sortable td').innerText == 'Alder'"),
        ],
    },
)
