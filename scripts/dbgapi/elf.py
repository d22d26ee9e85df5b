"""The little of ELF that the generator needs."""

import os
import struct
from pathlib import Path

from model import PAGE, align

# Bytes, or the length of a run of zeros that becomes a hole in the file.
Part = bytes | bytearray | int
PT_LOAD, PT_NOTE = 1, 4


def size_of(part: Part) -> int:
    return part if isinstance(part, int) else len(part)


def write(path: Path, parts: list[Part]) -> None:
    with path.open("wb") as file:
        for part in parts:
            if isinstance(part, int):
                file.seek(part, os.SEEK_CUR)
            else:
                file.write(part)
        file.truncate()


def loaded_image(elf: bytes) -> bytearray:
    """A code object as the loader lays it out."""
    (table,), (count,) = (
        struct.unpack_from("<Q", elf, 32),
        struct.unpack_from("<H", elf, 56),
    )
    image = bytearray()
    for index in range(count):
        header = struct.unpack_from("<IIQQQQQQ", elf, table + 56 * index)
        kind, _, offset, address, _, file_size, memory_size, _ = header
        if kind == PT_LOAD:
            image.extend(bytes(max(0, address + memory_size - len(image))))
            image[address : address + file_size] = elf[offset : offset + file_size]
    return image


def note(name: bytes, kind: int, body: bytes) -> bytes:
    padded = name.ljust(align(len(name) + 1, 4), b"\0")
    return struct.pack("<III", len(name) + 1, len(body), kind) + padded + body


def core(notes: list[bytes], memory: dict[int, Part], gpu: bool) -> list[Part]:
    """The runtime's kind of core, with its odd p_flags and p_align, or Linux's."""
    segments: list[tuple[int, int, Part]] = [(PT_NOTE, 0, body) for body in notes]
    segments += [(PT_LOAD, address, memory[address]) for address in sorted(memory)]
    head = b"\x7fELF\2\1\1" + bytes([64 if gpu else 0]) + bytes(8)
    head += struct.pack("<HHIQQQ", 4, 224 if gpu else 62, 1, 0, 64, 0)
    head += struct.pack("<IHHH6x", 0, 64, 56, len(segments))
    body: list[Part] = []
    offset = 64 + 56 * len(segments)
    for kind, address, content in segments:
        step = 4 if kind == PT_NOTE else 16 if gpu else PAGE
        flags = 0 if kind == PT_NOTE else 3 if gpu else 6
        start, size = align(offset, step), size_of(content)
        memory_size = size if gpu or kind == PT_LOAD else 0
        alignment = step.bit_length() - 1 if gpu else step
        head += struct.pack("<IIQQ", kind, flags, start, address)
        head += struct.pack("<8xQQQ", size, memory_size, alignment)
        body += [start - offset, content]
        offset = start + size
    return [head, *body]
