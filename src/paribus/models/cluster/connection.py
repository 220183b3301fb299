"""Joins a Ray cluster, or starts one that talks to nothing outside this machine."""

import logging
import os
import re
import secrets
import signal
import site
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paribus.errors import InputError, RunError
from paribus.models.local.worker import first_line

_HOST_AND_PORT = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):([0-9]{1,5})")
_FORMS = "Give HOST:PORT as `ray start --head` prints it, auto or local."
_REACH_SECONDS = 5
_NO_CALLS_OUT = {
    # Without this, Ray opens a socket towards a public address to learn its own.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
}
_joined: str | None = None
"""The address of the connection that Paribus made, which lasts until the process ends."""


def parse_address(address: str) -> str:
    """Check the value of `--ray`, and resolve `auto` from RAY_ADDRESS if that is set."""
    address = address.strip()
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address.startswith("ray://"):
        raise InputError(
            f"--ray cannot use Ray Client. Run Paribus on a machine of the cluster. {_FORMS}"
        )
    match = _HOST_AND_PORT.fullmatch(address)
    if address not in ("auto", "local") and not (match and 0 < int(match[2]) < 1 << 16):
        # It is not quoted, as what was meant as a URL can hold a key.
        raise InputError(f"--ray is not the address of a Ray cluster. {_FORMS}")
    return address


def connect(address: str) -> None:
    """Connect this process to the cluster, which for `local` is started first."""
    global _joined
    with _environment(_NO_CALLS_OUT):
        import ray
        from ray._private import ray_constants

        if ray.is_initialized():
            if address not in ("auto", _joined, ray.get_runtime_context().gcs_address):
                raise InputError(
                    "This process is already connected to another Ray cluster. "
                    'Pass "auto" to use that one, or call ray.shutdown() first.'
                )
            return
        # Ray reads the variable once, and the host program may have imported it before.
        ray_constants.ENABLE_RAY_CLUSTER = False
        if address == "local":
            _start()
        else:
            _join(address)
    _joined = address


def _start() -> None:
    from huggingface_hub.constants import HF_HOME

    # The workers still need what lies in the real home.
    homes = {
        "HF_HOME": HF_HOME,
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
    }
    home = _private_home().name
    try:
        with _environment(homes | {"HOME": home, "USERPROFILE": home}):
            # Left to count the TPUs, Ray asks Google's metadata server about them.
            _init(
                "local", include_dashboard=False, _node_ip_address="127.0.0.1", resources={"TPU": 0}
            )
    except Exception as error:
        raise RunError(
            f"Ray did not start on this machine: {first_line(error)}. "
            "Mend that, or leave --ray out."
        ) from error


@cache
def _private_home() -> TemporaryDirectory[str]:
    home = TemporaryDirectory(prefix="paribus-ray-", ignore_cleanup_errors=True)
    # Without this file, Ray asks the clouds' metadata servers where it is.
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}\n")
    # Ray would make this one itself, and print a line about it that cannot be turned off.
    token = Path(home.name, ".ray", "auth_token")
    token.parent.mkdir(0o700)
    token.touch(0o600)
    token.write_text(secrets.token_hex(32))
    return home


def _join(address: str) -> None:
    """Join a running cluster.

    Ray itself would try for minutes, so the two usual mistakes are looked for first.
    """
    from ray._private import services

    if match := _HOST_AND_PORT.fullmatch(address):
        try:
            socket.create_connection((match[1].strip("[]"), int(match[2])), _REACH_SECONDS).close()
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"No Ray cluster answers at {address}: {first_line(error)}. "
                "Check the address, or start one there with `ray start --head`."
            ) from error
    if hasattr(services, "find_node_ids") and not services.find_node_ids():  # type: ignore[no-untyped-call]
        raise InputError(
            "This machine is not part of a Ray cluster. Run Paribus on one that is, join with "
            "`ray start --address HOST:PORT --num-cpus 0 --num-gpus 0`, or pass --ray local."
        )
    try:
        with _environment({"RAY_gcs_server_port_wait_time_s": "2"}):
            _init(address)
    except Exception as error:
        raise InputError(
            f'The Ray cluster at "{address}" cannot be joined: {first_line(error)}. Check that '
            "this is the head's address, and that it has the same versions of Ray and Python."
        ) from error


def _init(address: str, **options: Any) -> None:
    import ray

    on_term = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False, **options)
    finally:
        # Ray puts in a handler of its own.
        if on_term is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_term)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the processes that Ray starts meanwhile, and their children."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
