"""One recorded file, gzip or not: its bytes up to any damage, and an account of what was lost."""

import codecs
import io
import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.text import counted, decoded, text_lines, unreadable

BLOCK_BYTES = 1 << 20
"""Also the longest line: anything longer is damage."""

_HEAD_BYTES = 65_536
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_GZIP = 16 + zlib.MAX_WBITS
_DAMAGED_TAIL = "its tail is damaged, as by a power cut; everything before that was read."

log = logging.getLogger(__name__)


class Recording:
    def __init__(self, path: Path, on_progress: Callable[[int], None] | None = None) -> None:
        self.path = path
        self.is_cut = False
        self.on_last_line = False
        """True once the line in hand is a last one that has no line end."""
        self.error_frames = 0
        self.start_s: float | None = None
        """The start of the measurement, in a format whose times count from one."""
        self._on_progress = on_progress
        self._remarks: list[str] = []
        self._damaged_lines = 0
        self._first_damaged_line = 0

    def blocks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                is_gzip = file.peek(2).startswith(b"\x1f\x8b")
                stored = self._stored_blocks(file, most_zeros=16 if is_gzip else 128)
                yield from self._inflate(stored) if is_gzip else stored
        except OSError as error:
            raise unreadable(self.path, error) from error

    def head(self) -> str:
        """Enough of the start to tell the format by."""
        start = b"".join(islice(Recording(self.path).line_blocks(), 2))
        return text_lines(start[: start.rfind(b"\n", 0, _HEAD_BYTES) + 1 or _HEAD_BYTES]).read()

    def line_blocks(self) -> Iterator[bytes]:
        """Blocks of whole lines, each line ending in LF."""
        rest = b""
        for index, block in enumerate(self._narrow_blocks()):
            text = rest + (block if index else block.removeprefix(_BYTE_ORDER_MARK))
            if b"\n" not in text:
                text = text.replace(b"\r", b"\n")
            end = text.rfind(b"\n") + 1
            rest = text[end : end + BLOCK_BYTES]
            if end:
                yield text[:end]
        if b"\0" in rest:
            self.remark(_DAMAGED_TAIL)
        if last_line := rest.partition(b"\0")[0].strip():
            self.on_last_line = True
            yield last_line + b"\n"

    def lines(self) -> Iterator[str]:
        for block in self.line_blocks():
            yield from text_lines(block)

    def lose_lines(self, first: int, count: int = 1) -> None:
        if self.on_last_line:
            self.remark(f"its last line, {first}, was cut short; everything before that was read.")
        else:
            self._first_damaged_line = self._first_damaged_line or first
            self._damaged_lines += count

    def remark(self, loss: str) -> None:
        if loss not in self._remarks:
            self._remarks.append(loss)

    def fault(self, cause_and_remedy: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {cause_and_remedy}")

    def report(self) -> None:
        if self._damaged_lines:
            lines = counted(self._damaged_lines, "damaged line")
            self.remark(f"skipped {lines}, starting at line {self._first_damaged_line}.")
        if self.error_frames:
            self.remark(f"it holds {counted(self.error_frames, 'error frame')}.")
        for remark in self._remarks:
            log.warning("%s: %s", self.path, remark)

    def _narrow_blocks(self) -> Iterator[bytes]:
        """Lines are cut and scanned as bytes, which takes one byte for each ASCII character."""
        if decoded(next(Recording(self.path).blocks(), b"")[:2]).encoding != "utf_16":
            return self.blocks()
        return (text.encode() for text in codecs.iterdecode(self.blocks(), "utf_16", "replace"))

    def _stored_blocks(self, file: io.BufferedReader, most_zeros: int) -> Iterator[bytes]:
        """A power cut leaves zeros where the last bytes should be. Unpacked, they can pass for frames."""
        zeros = 0
        while block := file.read(BLOCK_BYTES):
            if self._on_progress:
                self._on_progress(len(block))
            if content := block.rstrip(b"\0"):
                yield from (bytes(min(left, BLOCK_BYTES)) for left in range(zeros, 0, -BLOCK_BYTES))
                yield content
                zeros = 0
            zeros += len(block) - len(content)
        if zeros > most_zeros:
            self.is_cut = True
            self.remark(_DAMAGED_TAIL)
        elif zeros:
            yield bytes(zeros)

    def _inflate(self, stored: Iterator[bytes]) -> Iterator[bytes]:
        # Small steps, because the one that meets the damage returns nothing.
        steps = (block[at : at + 4096] for block in stored for at in range(0, len(block), 4096))
        inflater, unpacked = zlib.decompressobj(_GZIP), bytearray()
        with suppress(zlib.error):
            for packed in steps:
                while packed := packed.lstrip(b"\0") if inflater.eof else packed:
                    if inflater.eof:  # files that were appended to one another
                        inflater = zlib.decompressobj(_GZIP)
                    unpacked += inflater.decompress(packed)
                    packed = inflater.unused_data
                if len(unpacked) >= BLOCK_BYTES:
                    yield bytes(unpacked)
                    unpacked.clear()
        if not (inflater.eof or self.is_cut):
            self.is_cut = True
            self.remark("the gzip file is cut short or damaged; everything before that was read.")
        yield bytes(unpacked)
