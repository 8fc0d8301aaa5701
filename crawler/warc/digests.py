"""Digests and record ids, each brought to one spelling. The standard leaves that to the tools, and they differ."""

import base64
import hashlib
import re
from collections.abc import Callable

EMPTY = "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"  # of no bytes

_USUAL = re.compile(r"sha1:[A-Z2-7]{32}|")
_HEX = re.compile(r"[0-9a-f]+")
_AS_DIGITS = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"0123456789abcdefghijklmnopqrstuv")
_SIZES = {"md5": 16, "sha1": 20, "sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64}
_DECODERS: tuple[Callable[[str], bytes], ...] = (
    bytes.fromhex,
    lambda text: base64.b32decode(text + "=" * (-len(text) % 8), casefold=True),
    lambda text: base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True),
)


def canonical(digest: str) -> str:
    """Return SHA-1 in base 32 and other digests in hex, as most tools write them. What is neither stays as it is."""
    if _USUAL.fullmatch(digest):
        return digest
    label, _, value = digest.strip().removeprefix("urn:").rpartition(":")
    algorithm = re.sub(r"[-_ ]", "", label.lower()) or "sha1"
    for decode in _DECODERS:
        try:
            raw = decode(value.strip().rstrip("="))
        except ValueError:
            continue
        if len(raw) == _SIZES.get(algorithm):
            return spelt(algorithm, raw)
    return digest


def decoded(digest: str) -> tuple[str, bytes]:
    """Return hashlib's name for a digest's algorithm and its bytes. Both are empty if it cannot be understood."""
    if digest and _USUAL.fullmatch(digest):  # ten times as quick as the base64 module
        return "sha1", int(digest[5:].encode().translate(_AS_DIGITS), 32).to_bytes(20)
    algorithm, _, value = canonical(digest).partition(":")
    if algorithm == "sha1":
        return decoded(f"sha1:{value}") if _USUAL.fullmatch(f"sha1:{value}") else ("", b"")
    if len(value) == 2 * _SIZES.get(algorithm, -1) and _HEX.fullmatch(value):
        return algorithm, bytes.fromhex(value)
    return "", b""


def spelt(algorithm: str, raw: bytes) -> str:
    return f"{algorithm}:{base64.b32encode(raw).decode() if algorithm == 'sha1' else raw.hex()}"


def spellings(digest: str) -> set[str]:
    """Return the ways in which tools write a canonical digest, to look for in an index that keeps each as it came."""
    algorithm = algorithm_of(digest)
    value = digest.partition(":")[2]
    try:
        raw = base64.b32decode(value) if algorithm == "sha1" else bytes.fromhex(value)
    except ValueError:
        return {digest}
    if len(raw) != _SIZES.get(algorithm):
        return {digest}
    base32 = base64.b32encode(raw).decode()
    values = {raw.hex(), raw.hex().upper(), base32, base32.lower()}
    values |= {base64.b64encode(raw).decode(), base64.urlsafe_b64encode(raw).decode()}
    values |= {value.rstrip("=") for value in values}
    labels = {f"{algorithm}:", algorithm.replace("sha", "sha-") + ":"}
    labels |= {label.upper() for label in labels} | ({""} if algorithm == "sha1" else set())
    return {label + value for label in labels for value in values}


def algorithm_of(digest: str) -> str:
    """Return hashlib's name for the algorithm of a canonical digest, or "" if we do not know it."""
    algorithm = digest.partition(":")[0]
    return algorithm if algorithm in _SIZES else ""


def says_nothing(digest: str) -> bool:
    """Return whether a revisit's digest is absent, or is that of its own empty body."""
    algorithm = algorithm_of(digest)
    return not digest or (bool(algorithm) and digest == spelt(algorithm, hashlib.new(algorithm).digest()))


def id_hash(record_id: str) -> int | None:
    """Return a record's id as a number of 64 bits, which takes a fifth of the room in an index."""
    plain = record_id.strip("<> ").lower().encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True) if plain else None
