"""Reads a file whether it is plain or compressed with gzip, bzip2, xz or Zstandard."""

import io
import re
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from paribus.errors import ParibusError

COMPRESSED_SUFFIX = r"(?:\.(?:gz|bz2|xz|zst|zstd))?"

# A read that meets damage loses what it had decompressed, so each read is small.
_STEP = 1024


class Decompressed(io.RawIOBase):
    """The content of a file. Damaged compression ends it early and sets `damaged`.

    `file` must have no name, or xopen would go by its suffix and not by its content.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._stream = xopen(file, "rb", threads=0)
        self.compressed = self._stream is not file
        self.damaged = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill the whole buffer unless the content ends, so that `peek` sees as far as it can."""
        stream: Any = self._stream
        if not self.compressed:
            return int(stream.readinto(buffer))
        view, filled = memoryview(buffer), 0
        try:
            while not self.damaged and (count := stream.readinto1(view[filled : filled + _STEP])):
                filled += count
        except ParibusError:
            raise  # The source failed, as when a download breaks off.
        except Exception:  # Each of the libraries behind xopen has errors of its own.
            self.damaged = True
        return filled


def content_suffix(name: str) -> str:
    """Return the suffix that names a file's format, such as ".csv" for "Loans.CSV.gz"."""
    return Path(re.sub(f"{COMPRESSED_SUFFIX}$", "", name.lower(), count=1)).suffix
