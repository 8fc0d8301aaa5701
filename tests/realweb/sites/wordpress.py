"""A blog of 131 posts, on Debian's WordPress and MariaDB."""

import contextlib
import json
import time

from tests.realweb.content import copy_application, film, png, prose, sources, write
from tests.realweb.programs import process, run, succeeds
from tests.realweb.servers import php
from tests.realweb.site import Site


@contextlib.contextmanager
def mariadb(folder):
    socket = folder / "db.sock"
    places = (f"--datadir={folder}/db", f"--socket={socket}")
    with process("mariadbd", "--no-defaults", "--user=root", *places, "--skip-networking", "--skip-grant-tables"):
        for _ in range(240):
            if succeeds("mariadb", "-S", socket, "-e", "create database if not exists wp"):
                break
            time.sleep(0.5)
        else:
            raise SystemExit(f"MariaDB did not start in {folder}.")
        yield


def configuration(folder, url):
    settings = {
        "DB_NAME": "wp",
        "DB_USER": "root",
        "DB_PASSWORD": "",
        "DB_HOST": f"localhost:{folder}/db.sock",
        "WP_HOME": url[:-1],
        "WP_SITEURL": url[:-1],
        "WP_HTTP_BLOCK_EXTERNAL": True,
        "DISABLE_WP_CRON": True,
        "WP_DEFAULT_THEME": "twentytwentythree",
    }
    defines = "".join(f"define('{name}', {json.dumps(value)});" for name, value in settings.items())
    return f"<?php {defines} $table_prefix = 'wp_'; require_once ABSPATH . 'wp-settings.php';"


def make(folder, url):
    copy_application("/usr/share/wordpress", folder / "www", "./wp-config.php")
    run("mariadb-install-db", "--no-defaults", "--user=root", f"--datadir={folder}/db")
    film(folder, "-movflags", "+faststart", "speech.mp4", seconds=20)
    write(folder, sources("wordpress"))
    write(folder, {f"photo{n}.png": png(n, 1400, 900) for n in range(3)})
    write(folder, {"www/wp-config.php": configuration(folder, url)})
    write(folder, {"texts.json": json.dumps([prose(n) for n in range(130)])})
    with mariadb(folder):
        run("php", "fill.php", cwd=folder)


@contextlib.contextmanager
def serve(folder, url):
    with mariadb(folder), php(folder / "www", url, folder / "router.php"):
        yield


WORDPRESS = Site(
    "wordpress",
    make,
    server=serve,
    most_requests=550,
    debian_packages=(
        *("wordpress", "wordpress-theme-twentytwentythree", "mariadb-server"),
        *("php-cli", "php-gd", "php-mysql", "ffmpeg"),
    ),
    visits={
        "older posts": [("click", "text=Older Posts"), ("see", "Bulletin 124 of the trust")],
        "last page of the blog": [("open", "page/33/"), ("see", "Bulletin 0 of the trust")],
        "comments": [("open", "bulletin-125/"), ("see", "Comment 2 on 125")],
        "pictures": [("open", "open-day/"), ("picture", "img.size-large")],
        "film": [("open", "open-day/"), ("true", "!!document.querySelector('.mejs-play')"), ("play", "video")],
    },
)
