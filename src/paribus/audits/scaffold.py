"""`new_audit`: a folder with an audit to edit."""

import json
from pathlib import Path

from paribus.audit.loader import load_audit
from paribus.audit.source import BUILT_IN, built_in_audits
from paribus.audit.spec import audit_schema
from paribus.errors import InputError, suggest
from paribus.files.writing import atomic

EXAMPLES = BUILT_IN.with_name("examples")
SCHEMA = "audit.schema.json"


def new_audit(folder: str | Path, *, source: str = "loan") -> list[Path]:
    """Copy an example or a built-in audit into `folder`, and return the files. None is replaced.

    The examples are "loan" (a yes or no), "shortlist" (a pick) and "appraisal" (a score).
    """
    homes = {file.parent.name: file.parent for file in sorted(EXAMPLES.glob("*/audit.yaml"))}
    homes |= {name: BUILT_IN / name for name in built_in_audits()}
    if source not in homes:
        raise InputError(f'--from: no example or audit "{source}". {suggest(source, homes)}')
    contents = _contents(homes[source])
    target = Path(folder)
    for name in contents:
        if (target / name).exists() or (target / name).is_symlink():
            raise InputError(f"{target / name} already exists. Name a new folder.")
    written: list[Path] = []
    try:
        for name, content in contents.items():
            with atomic(target / name) as temporary:
                temporary.write_bytes(content)
            written.append(target / name)
    except BaseException:
        # Half an audit would also stand in the way of a second try.
        for file in written:
            file.unlink()
        raise
    return written


def _contents(home: Path) -> dict[Path, bytes]:
    """Return the audit file, the files that it names and its schema, by path.

    What its functions read is left out, as a copy of that would be edited in vain.
    """
    audit = load_audit(home)
    items = [spec.items for spec in audit.specs.values() if isinstance(spec.items, str)]
    named = [home / name for name in (*audit.source.files, *items, *audit.spec.sets.values())]
    files = [
        file for path in named for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    header = f"# yaml-language-server: $schema={SCHEMA}\n".encode()
    return {
        Path("audit.yaml"): header + (home / "audit.yaml").read_bytes(),
        **{file.relative_to(home): file.read_bytes() for file in files if file.is_file()},
        Path(SCHEMA): json.dumps(audit_schema(), indent=1).encode() + b"\n",
    }
