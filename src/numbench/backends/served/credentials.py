"""Decide which of the user's keys a server may be sent.

Only the user can give a key to a server: on the command line, or in NUMBENCH_KEYS. A params.yaml
cannot, since it may be someone else's.
"""

import os
import re
from urllib.parse import urlsplit

from numbench.io.errors import UserError

GRANTS = "NUMBENCH_KEYS"
OPENAI_KEY = "OPENAI_API_KEY"
_OPENAI_ORIGIN = re.compile(r"https://([a-z]{2}\.)?api\.openai\.com")  # With its regions.
_USUAL_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """Return a URL's scheme, host and port, which tell one server from another."""
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def is_openai(url: str) -> bool:
    """Return whether a URL is at OpenAI's own host, over https."""
    return _OPENAI_ORIGIN.fullmatch(origin_of(url)) is not None


def key_variable_for(url: str, wanted: str | None = None) -> str | None:
    """Return the name of the environment variable whose key the server may be sent, if any.

    This applies where the user typed none. `wanted` is the variable that a params.yaml names. It
    can only choose among those that the user has already granted to the server.
    """
    given = [variable for variable, origin in _grants() if origin == origin_of(url)]
    if is_openai(url):
        given.append(OPENAI_KEY)
    if wanted is None:
        return next(iter(given), None)
    if wanted in given:
        return wanted
    if os.environ.get(wanted):
        raise UserError(
            f"params.yaml asks for your {wanted} to be sent to {origin_of(url)}, which only you "
            f"can allow. If that key is meant for that server, set {GRANTS}="
            f"{wanted}={origin_of(url)} in your environment. If not, remove `key_variable`."
        )
    return None


def read_key(variable: str | None) -> str:
    """Return the key in an environment variable, or "" if that is not set."""
    key = os.environ.get(variable, "").strip() if variable else ""
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds a character that no key has. Set it anew.")
    return key


def _grants() -> list[tuple[str, str]]:
    """Return the pairs of a variable and an origin that NUMBENCH_KEYS lists."""
    grants = []
    for pair in os.environ.get(GRANTS, "").replace(",", " ").split():
        variable, _, url = pair.partition("=")
        try:
            origin = origin_of(url)
        except ValueError:
            origin = ""
        if not (variable.isidentifier() and origin.startswith(("http://", "https://"))):
            # The pair is not quoted, since it may be a key that was put there by mistake.
            raise UserError(f"{GRANTS} must hold pairs such as MY_KEY=https://example.com.")
        grants.append((variable, origin))
    return grants
