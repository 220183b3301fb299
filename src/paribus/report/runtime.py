"""The Vega runtime, as a script to put inside the page."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from paribus.errors import InputError
from paribus.files.writing import atomic


@cache
def vega_runtime() -> str:
    """Return the script. Bundling it takes seconds, so it is kept in the user's cache folder."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    kept = home / "paribus" / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError, UnicodeDecodeError):
        return kept.read_text(encoding="utf-8")

    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    script = re.sub(r"<(?=/script|!--)", r"\\x3C", bundle, flags=re.IGNORECASE)
    with suppress(OSError, InputError), atomic(kept) as temporary:
        temporary.write_text(script, encoding="utf-8")
    return script
