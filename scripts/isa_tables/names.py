"""Which spellings are one operation, and the names of registers and messages."""

import re
from collections import defaultdict

import llvm
from signatures import Signature, stem
from sweep import Found

Encodable = dict[str, dict[Found, Signature]]

# An operation is named as on this chip. LLVM's aliases lead there from older ones, and on to newer.
REFERENCE = "gfx1100"
NEWER = ("gfx1200", "gfx1250")

# What no alias tells: these spellings mean something else, or nothing, on later chips.
WITH_CARRY_IN = {"v_addc": "v_add", "v_subb": "v_sub", "v_subbrev": "v_subrev"}
RENAMED = {
    8: {f"{new}_u32": f"{new}_co_u32" for new in WITH_CARRY_IN.values()}
    | {f"{old}_u32": f"{new}_co_ci_u32" for old, new in WITH_CARRY_IN.items()},
    9: {f"{new}_u32": f"{new}_nc_u32" for new in WITH_CARRY_IN.values()}
    | {f"{old}_co_u32": f"{new}_co_ci_u32" for old, new in WITH_CARRY_IN.items()},
}


def respelt(chip: str, examples: set[tuple[str, str]]) -> dict[str, str]:
    """What `chip` calls each name that it takes as an alias."""
    asked = sorted(examples)
    answers = llvm.assemble(chip, [f"{name} {operands}" for name, operands in asked])
    pairs = (
        (name, stem(answer.name))
        for (name, _), answer in zip(asked, answers, strict=True)
        if answer
    )
    return {name: printed for name, printed in pairs if name != printed}


class Identities:
    """Gives each operation one name for all chips."""

    def __init__(self, encodable: Encodable) -> None:
        def examples(generations: range) -> set[tuple[str, str]]:
            tables = (
                ops
                for chip, ops in encodable.items()
                if llvm.generation(chip) in generations
            )
            return {
                (stem(op.name), x.operands()) for ops in tables for op, x in ops.items()
            }

        self.older = respelt(REFERENCE, examples(range(8, 11)))
        self.newer: dict[str, str] = {}
        for chip in NEWER:
            for old, new in respelt(chip, examples(range(11, 13))).items():
                self.newer.setdefault(new, self.newer.get(old, old))

    def of(self, chip: str, op: Found) -> str:
        name, generation = stem(op.name), llvm.generation(chip)
        table = self.older if generation < 11 else self.newer if generation > 11 else {}
        return RENAMED.get(generation, {}).get(name) or table.get(name, name)


def aliases(
    encodable: Encodable, identities: Identities
) -> dict[tuple[str, str], set[str]]:
    """The chips that take each (other spelling, operation)."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for chip, ops in encodable.items():
        for op in ops:
            spellings[identities.of(chip, op)] |= {
                stem(op.name),
                op.name.removesuffix("_b32"),
            }
    taken = defaultdict(set)
    for chip, ops in encodable.items():
        own = {stem(op.name): identities.of(chip, op) for op in ops}
        examples = {
            (other, signature.operands())
            for op, signature in ops.items()
            for other in map(stem, spellings[identities.of(chip, op)])
            if other not in own
        }
        for other, printed in respelt(chip, examples).items():
            if printed in own:
                taken[other, own[printed]].add(chip)
    return taken


def symbolic(chip: str, lines: dict[int, str], pattern: str) -> list[tuple[int, str]]:
    """The numbers whose line LLVM prints with a name in it, and those names."""
    answers = llvm.assemble(chip, list(lines.values()))
    found = (answer and re.search(pattern, answer.text) for answer in answers)
    return [
        (number, name[1]) for number, name in zip(lines, found, strict=True) if name
    ]


def hardware_registers(chip: str) -> list[tuple[int, str]]:
    return symbolic(
        chip, {n: f"s_getreg_b32 s0, hwreg({n})" for n in range(64)}, r"(HW_REG_\w+)"
    )


def messages(chip: str) -> list[tuple[int, str]]:
    # Before gfx11 bit 7 means nothing, and the stream lies above it.
    values = (
        [n for n in range(1024) if not n & 0x80]
        if llvm.generation(chip) < 11
        else range(256)
    )
    return symbolic(chip, {n: f"s_sendmsg {n}" for n in values}, r"\((MSG_.*)\)")


def named_sources(chip: str) -> list[tuple[int, str]]:
    """The special registers and read-only values that the chip's assembler takes."""
    s_cmp_eq_i32 = 0xBF000000
    codes = [*range(102, 128), *range(209, 240), *range(251, 254)]
    answers = llvm.disassemble(chip, [(s_cmp_eq_i32 | code, 1) for code in codes])
    lines = {
        code: answer.text for code, answer in zip(codes, answers, strict=True) if answer
    }
    return symbolic(chip, lines, r" (?!s\d|ttmp)(\w+),")
