"""From the paths that a user gives to the lines of each log, within limits."""

import importlib
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hallwatch.errors import InputError

MAX_BYTES = 256 << 20
"""Of one file, unpacked: about five million rows, or five years of a busy home."""
MAX_LINES = 10_000_000
MAX_LINE_BYTES = 1 << 20
MAX_MEMBERS = 10_000
"""Files in one zip archive."""

MIT_FILE = "activities_data.csv"
STANDARD_INPUT = Path("-")
ZIP_MAGIC = b"PK\x03\x04"

_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\x00": "lzma"}
_LOG_NAME = re.compile(r".*\.(csv|tsv|txt|log|dat|jsonl|ndjson|xlsx|db|sqlite3?|zip)(\.\d+)?(\.(gz|bz2|xz))?", re.I)
_CLUTTER = re.compile(r"(\.|~\$|__|readme|licen[cs]e).*|.*(\.(png|jpe?g|svg|pdf|md|html|ya?ml|ini)|-wal|-shm)", re.I)


def find_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and the entries of folders that are passed over though they might be logs.

    Folders within a folder are not entered, because they are as likely to be other homes as other months.
    """
    files: list[Path] = []
    passed_over: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif (path / MIT_FILE).is_file():
            files.append(path / MIT_FILE)
        else:
            entries = sorted(entry for entry in path.iterdir() if not _CLUTTER.fullmatch(entry.name))
            logs = dict.fromkeys(entry for entry in entries if entry.is_file() and _LOG_NAME.fullmatch(entry.name))
            if not logs:
                hint = f"; name one of its entries, such as {entries[0]}" if entries else ""
                raise InputError(f"{path}: no log files in this folder{hint}")
            files += logs
            passed_over += [entry for entry in entries if entry not in logs]
    return files, passed_over


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the failure to open or unpack a file into a message that names it."""
    from lzma import LZMAError

    try:
        yield
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or f'damaged or cut short ({error})'}") from None


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzip, bzip2 or xz, whatever it is called."""
    with reading(str(path)), open(0 if path == STANDARD_INPUT else path, "rb", closefd=path != STANDARD_INPUT) as file:
        return _unpacked(file, str(path))


def read_held(source: Any, name: str) -> bytes:
    """The same of a binary or text file object; or a frame as CSV, with its index if that is named or of times."""
    if hasattr(source, "write_csv"):
        content = source.write_csv()
    elif hasattr(source, "to_csv"):
        content = source.to_csv(index=any(source.index.names) or source.index.dtype.kind == "M")
    else:
        with reading(name):
            content = source.read(MAX_BYTES + 1)
    with reading(name):
        return _unpacked(io.BufferedReader(io.BytesIO(content.encode() if isinstance(content, str) else content)), name)


def _unpacked(file: "io.BufferedReader[Any]", name: str) -> bytes:
    for magic, module in _COMPRESSORS.items():
        if file.peek(8).startswith(magic):
            with importlib.import_module(module).open(file) as unpacked:
                return _read_within_limit(unpacked, name)
    return _read_within_limit(file, name)


def _read_within_limit(stream: IO[bytes], name: str) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(1 << 20):
        data.write(chunk)
        if data.tell() > MAX_BYTES:
            raise _too_large(name)
    return data.getvalue()


def _too_large(name: str) -> InputError:
    return InputError(f"{name}: larger than {MAX_BYTES >> 20} MiB unpacked; split it into several files")


def unzip(data: bytes, name: str) -> dict[str, bytes] | None:
    """The logs in a zip archive by name, or None if the archive is a workbook. Either is held to the limits."""
    import zipfile

    try:
        with reading(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS:
                raise InputError(f"{name}: more than {MAX_MEMBERS:,} files in one archive")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise _too_large(name)
            if "xl/workbook.xml" in archive.namelist():
                return None
            logs = [
                m for m in members if _LOG_NAME.fullmatch(base := Path(m.filename).name) and not _CLUTTER.match(base)
            ]
            if len({Path(member.filename).parent for member in logs}) > 1:
                raise InputError(f"{name}: holds several folders, which may be several homes; unpack it and name one")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in logs):
                raise InputError(f"{name}: packed by an unusual method; unpack it first")
            return {f"{name}/{member.filename}": archive.open(member).read(member.file_size) for member in logs}
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{name}: cannot be unpacked ({error})") from None


def split_lines(text: str, name: str) -> list[str]:
    """The lines of a text, however they end."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{name}: more than {MAX_LINES:,} lines; split it into several files")
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_BYTES:
        raise InputError(f"{name}, line {lines.index(longest) + 1}: longer than {MAX_LINE_BYTES >> 20} MiB")
    return lines
