"""Where a model lives, which key goes there, and how keys are kept out of everything else."""

import ipaddress
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from paribus.errors import InputError

_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Z]{1,12}")
_SECRET_NAME = re.compile(r"key|token|secret|pass|sig|auth|code|credential", re.IGNORECASE)
_PUBLIC_QUERY = "api-version"
_HIDDEN = "[hidden]"


@dataclass(frozen=True)
class Service:
    """A provider's own address, and the environment variables that its SDK reads."""

    url: str
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""


@dataclass(frozen=True)
class Address:
    """A server's URL, with the credentials and the proxy that calls to it use."""

    shown: str
    """The URL as the user gave it, without its secrets."""
    identity: tuple[str, ...]
    """What tells one server from another. A new key leaves it as it was."""
    own: bool
    """It is the provider's own server."""
    azure: bool
    loopback: bool
    key_variables: tuple[str, ...]
    needs_key: bool
    base: URL = field(repr=False)
    key: str = field(repr=False)
    basic: str = field(repr=False)
    """The URL's login, encoded for basic authentication."""
    proxy: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def at(self, path: str) -> URL:
        """Return the URL of a path on this server, with the user's query."""
        return self.base.with_path(path, encoded=True).with_query(self.base.query)

    def hide(self, message: str) -> str:
        """Return a server's or a library's message as one short line, with secrets hidden."""
        for secret in self.secrets:
            message = message.replace(secret, _HIDDEN)
        message = " ".join("".join(c if c.isprintable() else " " for c in message).split())
        return message if len(message) <= 500 else message[:500] + "…"

    def hide_in_reply(self, text: str) -> str:
        """Hide the secrets in a model's text, except those that could be ordinary words."""
        # Local servers are given keys such as "EMPTY" or "test", which a model may well say.
        for secret in self.secrets:
            if secret in text and len(secret) >= 8 and not (secret.isalpha() and len(secret) < 16):
                text = text.replace(secret, _HIDDEN)
        return text


def locate(provider: str, service: Service, url: str | None) -> Address:
    """Work out a model's address and key. With no `url`, the address is the provider's own."""
    given = _parse(provider, service.url if url is None else url)
    host = given.host or ""
    own = given.origin() == URL(service.url).origin()
    azure = provider == "openai" and host.endswith(_AZURE) and given.scheme == "https"
    loopback = _is_loopback(host)

    # A provider's key goes to that provider or stays on this machine, unless the user names it.
    variables: tuple[str, ...] = ()
    if given.fragment:
        variables = (given.fragment,)
    elif azure:
        variables = ("AZURE_OPENAI_API_KEY",)
    elif own or loopback:
        variables = service.key_variables
    key = next((value for name in variables if (value := os.environ.get(name, "").strip())), "")

    login = f"{given.user or ''}:{given.password or ''}"
    basic = b64encode(login.encode()).decode() if login != ":" else ""
    proxy = None if loopback else _proxy(given)
    private = [(name, value) for name, value in given.query.items() if name != _PUBLIC_QUERY]
    base = given.with_user(None).with_fragment(None)
    shown = given.with_user(None).with_query(
        [(name, value) for name, value in given.query.items() if name == _PUBLIC_QUERY]
    )
    settings = [f"{k}={v}" for k, v in given.query.items() if v and not _SECRET_NAME.search(k)]
    secrets = [key, basic, given.password or given.user or ""]
    secrets += [value or name for name, value in private]
    secrets += re.findall(r":([^:/@]+)@", proxy or "")
    return Address(
        shown=url if url is not None and shown == given else str(shown),
        identity=(str(base.origin()), *sorted(settings)),
        own=own,
        azure=azure,
        loopback=loopback,
        key_variables=variables,
        needs_key=bool(given.fragment) or (own and not loopback and not basic and not private),
        base=base,
        key=key,
        basic=basic,
        proxy=proxy,
        secrets=_spellings(secrets),
    )


def _parse(provider: str, url: str) -> URL:
    # The URL is never quoted back: one that does not parse cannot be cleared of its key.
    example = f"as in {provider}:NAME@http://127.0.0.1:8000/v1"
    try:
        parsed = URL(url)
        whole = parsed.scheme in ("http", "https") and parsed.host and parsed.port
    except ValueError:
        whole = False
    if not whole or re.search(r"\s", url) or "@" in parsed.raw_path:
        raise InputError(
            f'The address after "@" in the {provider}: model is not a URL. Give it whole, '
            f"{example}, and percent-encode any password in it."
        )
    if parsed.fragment and not _VARIABLE.fullmatch(parsed.fragment):
        raise InputError(
            f'What follows "#" in the {provider}: model must name the environment variable that '
            f"holds the key, in capitals, {example}#MY_API_KEY."
        )
    return parsed


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _proxy(url: URL) -> str | None:
    # Looked up once: aiohttp's own `trust_env` does it on every call, and reads ~/.netrc too.
    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(url.host or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _spellings(secrets: Iterable[str]) -> tuple[str, ...]:
    """List each way that a secret might be echoed, longest first so that none is half hidden."""
    found = set()
    for secret in secrets:
        if len(secret) >= 4:
            in_query = URL.build(query={"k": secret}).raw_query_string[2:]
            found |= {secret, quote(secret, safe=""), in_query, json.dumps(secret)[1:-1]}
    return tuple(sorted(found, key=len, reverse=True))
