"""The steps by which people sign in."""

import re
import time
from dataclasses import replace

import pyotp
import requests
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from collection.accounts import second_factor
from collection.models import SecondFactor
from core.sealing import unseal

PASSWORD, NEW = "a long test password", "another long password"
CODE, FIRST_TIME = reverse("collection:code"), reverse("collection:first_sign_on")


class Provider:
    def __init__(self, url):
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False

    def knows(self, subject, **claims):
        claims = {"email": f"{subject}@library.example", "email_verified": True} | claims
        known = {name: value for name, value in claims.items() if value is not None}
        self.http.put(f"{self.url}/users/{subject}", json=known).raise_for_status()

    def answer(self, client, form, destination=""):
        """The address to which the provider sends the browser back."""
        there = client.get(reverse("collection:sign_on"), {"next": destination})["Location"]
        return self.http.post(there, form, allow_redirects=False).headers["Location"]

    def sign_in(self, client, subject, destination="", **claims):
        self.knows(subject, **claims)
        return client.get(self.answer(client, {"sub": subject}, destination), follow=True)

    def newcomer(self, subject, **claims):
        """A browser in which someone has signed in for the first time, and has asked for an account."""
        client = visitor()
        self.sign_in(client, subject, **claims)
        client.post(FIRST_TIME, {"action": "create"})
        return client


def visitor():
    return Client(headers={"host": "localhost:8000"})


def who(client):
    """The user name under which the browser can open a staff page, or None."""
    is_in = client.get(reverse("collection:account")).status_code == 200
    return User.objects.get(pk=client.session[SESSION_KEY]).username if is_in else None


def sign_in(client, name="curator", password=PASSWORD, page=None):
    return client.post(page or reverse("collection:sign_in"), {"username": name, "password": password})


def allow_nothing_else(settings):
    settings.OIDC = replace(settings.OIDC, is_only_way=True)


def give_factor(user):
    """The person's app, and their recovery codes."""
    sealed = second_factor.new_sealed_secret()
    app = pyotp.TOTP(unseal(second_factor.SEALED_FOR, sealed))
    codes = second_factor.set_up(user, sealed, app.now(), session_key=None)
    SecondFactor.objects.filter(user=user).update(last_step=0)  # as if that was long ago
    return app, codes


def app_from(markup):
    return pyotp.TOTP(re.search(r'id="key"[^>]*>([^<]+)', markup)[1].replace(" ", ""))


def next_code(app):
    return app.at(time.time() + 30)
