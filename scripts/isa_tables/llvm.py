"""Asks llvm-mc many questions in one run."""

import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

MARKER = "s_movk_i32 s77, 0x7777"
MARKER_WORD = 0xB04D7777
S_NOP = 0xBF800000


class Answer(NamedTuple):
    """An instruction as LLVM prints and encodes it."""

    text: str
    size: int  # in words

    @property
    def name(self) -> str:
        return self.text.split()[0]


def run(
    chip: str, options: Sequence[str], text: str
) -> subprocess.CompletedProcess[bytes]:
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", *options]
    # LLVM writes each complaint in many pieces, which is slow through a pipe.
    with tempfile.TemporaryFile() as complaints:
        done = subprocess.run(
            command,
            input=text.encode(),
            stdout=subprocess.PIPE,
            stderr=complaints,
            check=False,
        )
        complaints.seek(0)
        done.stderr = complaints.read()
    return done


def chips() -> list[str]:
    """Every chip from gfx8 on, oldest first."""
    listed = run("help", [], "").stderr.decode()
    names = set(re.findall(r"^  (gfx(?:[89]|1\d)[0-9a-f]{2}) ", listed, re.MULTILINE))
    return sorted(names, key=lambda name: (len(name), name))


def generation(chip: str) -> int:
    return int(chip[len("gfx") : -2])


def elf_flags(chip: str) -> int:
    header = run(chip, ["-filetype=obj", "-o", "-"], "").stdout
    return int(struct.unpack_from("<I", header, 48)[0])


def ask(
    chip: str, options: Sequence[str], lines: Sequence[str], marker: str
) -> list[Answer | None]:
    """The first instruction that each line gives; a marker after each keeps the answers in step."""
    done = run(
        chip, ["-show-encoding", *options], "".join(f"{x}\n{marker}\n" for x in lines)
    )
    if done.returncode < 0:
        # LLVM crashes on a few malformed words, which then count as invalid.
        if len(lines) == 1:
            return [None]
        half = len(lines) // 2
        return ask(chip, options, lines[:half], marker) + ask(
            chip, options, lines[half:], marker
        )
    answers: list[Answer | None] = []
    for part in done.stdout.decode().split(MARKER)[:-1]:
        found = re.search(r"\n\t(\w.*?)\s*; encoding: \[(.*)\]", "\n" + part)
        answers.append(
            Answer(found[1], (found[2].count(",") + 1) // 4) if found else None
        )
    if len(answers) != len(lines):
        raise RuntimeError(
            f"llvm-mc answered {len(answers)} of {len(lines)} lines for {chip}"
        )
    # After some errors LLVM still prints the instruction.
    for line in re.findall(rb"^<stdin>:(\d+):\d+: error", done.stderr, re.MULTILINE):
        answers[(int(line) - 1) // 2] = None
    return answers


def assemble(chip: str, lines: Sequence[str]) -> list[Answer | None]:
    return ask(chip, [], lines, MARKER)


def disassemble(chip: str, probes: Sequence[tuple[int, int]]) -> list[Answer | None]:
    """Each probe is its bits and its length in words. Two more words serve as a literal."""

    def block(data: bytes) -> str:
        return "[" + " ".join(map(hex, data)) + "]"

    tail = struct.pack("<2I", S_NOP, S_NOP)
    lines = [block(bits.to_bytes(4 * size, "little") + tail) for bits, size in probes]
    return ask(chip, ["-disassemble"], lines, block(struct.pack("<I", MARKER_WORD)))
