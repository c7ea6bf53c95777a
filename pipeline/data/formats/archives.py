"""The files of an upload. A zip is read in memory, so no name in it ever becomes a path."""

import io
import lzma
import posixpath
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from zipfile import BadZipFile, ZipFile, ZipInfo

from pipeline.errors import InputError

MAX_FILES = 200_000
MAX_FILE_BYTES = 1 << 30
CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")
BROKEN = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


def open_zip(content: bytes, max_unpacked: int) -> ZipFile:
    """The sizes that it states can be trusted, since `zipfile` reads no further."""
    try:
        archive = ZipFile(io.BytesIO(content))
    except BROKEN as error:
        raise InputError(f"The file is not what its name says, or is damaged ({error}).") from None
    sizes = [entry.file_size for entry in archive.infolist()]
    if len(sizes) > MAX_FILES:
        raise InputError(f"The zip has {len(sizes):,} files; the limit is {MAX_FILES:,}. Split it.")
    if sum(sizes) > max_unpacked or max(sizes, default=0) > MAX_FILE_BYTES:
        raise InputError(
            f"The file unpacks to {sum(sizes) >> 20:,} MB. The limit is {max_unpacked >> 20:,} MB "
            f"(PARTWISE_MAX_UNPACKED_MB), and {MAX_FILE_BYTES >> 20:,} MB for one file in it."
        )
    return archive


class Folder:
    def __init__(self, files: Mapping[str, Callable[[], bytes]]) -> None:
        self._files = dict(sorted(files.items()))
        self._by_name = defaultdict(list)
        for path in self._files:
            name = posixpath.basename(path).casefold()
            for key in {name, posixpath.splitext(name)[0]}:
                self._by_name[key].append(path)

    @classmethod
    def unzip(cls, content: bytes, max_unpacked: int) -> "Folder":
        """Zipping a folder and zipping what is in it give the same paths."""
        archive, entries = open_zip(content, max_unpacked), dict[str, ZipInfo]()
        for entry in archive.infolist():
            steps = _tidy(entry.filename).split("/")
            hidden = any(s.startswith((".", "~$")) or s.casefold() in CLUTTER for s in steps)
            if hidden or entry.filename.endswith(("/", "\\")):
                continue
            if entries.setdefault("/".join(steps), entry) is not entry:
                raise InputError(f"The zip has two files called {entry.filename[:200]!r}.")
        top = posixpath.commonpath([posixpath.dirname(path) for path in entries] or [""])
        top = top.partition("/")[0] + "/"
        return cls({p.removeprefix(top): partial(archive.read, e) for p, e in entries.items()})

    @property
    def paths(self) -> list[str]:
        return list(self._files)

    def read(self, path: str) -> bytes:
        try:
            return self._files[path]()
        except BROKEN as error:
            raise InputError(f"{path} can't be unpacked ({error}).") from None

    def find(self, file: str, beside: str, suffixes: tuple[str, ...]) -> str:
        """The path of a file that the index at `beside` names. Tools write it in many ways."""
        file = _tidy(file)
        for path in (posixpath.normpath(posixpath.join(posixpath.dirname(beside), file)), file):
            if path in self._files:
                return path
        named = self._by_name.get(posixpath.basename(file).casefold(), [])
        found = [path for path in named if path.lower().endswith(suffixes)]
        closer = [p for p in found if f"/{file}".endswith(f"/{p}") or p.endswith(f"/{file}")]
        if len(found := closer or found) == 1:
            return found[0]
        if found:
            raise InputError(f"{file[:200]!r} could be {found[0]} or {found[1]}. Give its path.")
        raise InputError(
            f"the upload has no file {file[:200]!r}. Import the whole folder, or a zip of it, "
            "with the files in it: addresses are never fetched."
        )


def _tidy(path: str) -> str:
    """macOS decomposes accents, and Windows turns the slashes."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/")).lstrip("/")
