"""Finds every opcode of a chip by disassembling probes."""

import re
from typing import NamedTuple

import llvm
from formats import Format, formats

# The fields that tell a fuller probe's leftovers from operands.
SPURIOUS = re.compile(r"op_sel:|\||/\*[Ii]nvalid immediate")


class Found(NamedTuple):
    """An opcode, with the text of the fullest probe that LLVM took."""

    format: str
    opcode: int
    name: str
    operands: str
    # Words that always follow the format's own.
    tail: int


def found(form: Format, opcode: int, answer: llvm.Answer) -> Found:
    text = answer.text
    if form.name.startswith("Vopd"):
        is_second = form.opcode_at in (12, 17)
        text = text.split(" :: ")[-1 if is_second else 0]
    name, _, operands = text.partition(" ")
    return Found(
        form.name, opcode, name, operands.strip(), max(answer.size - form.size, 0)
    )


def sweep(chip: str) -> list[Found]:
    pending = [
        (form, opcode) for form in formats(chip) for opcode in range(form.opcodes)
    ]
    results: dict[tuple[str, int], Found] = {}
    attempt = 0
    while pending:
        probes = [
            (form.bits(opcode, form.probes[attempt]), form.size)
            for form, opcode in pending
        ]
        attempt += 1
        unsettled = []
        for (form, opcode), answer in zip(
            pending, llvm.disassemble(chip, probes), strict=True
        ):
            is_valid = answer is not None and answer.size >= form.size
            if answer and is_valid:
                results[form.name, opcode] = found(form, opcode, answer)
            if attempt < len(form.probes) and (
                not answer or not is_valid or SPURIOUS.search(answer.text)
            ):
                unsettled.append((form, opcode))
        pending = unsettled
    return sorted(results.values())
