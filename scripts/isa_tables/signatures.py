"""Learns the operands of each opcode: their order from a probe, and their kinds by trying each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import llvm
from formats import PLACES
from sweep import Found

VECTOR_MEMORY = {"Mubuf", "Flat", "Global", "Scratch", "Ds", "Mimg"}
VECTOR_ALU = {"Vop1", "Vop2", "Vopc", "Vop3", "Vop3p"}
ENCODED = {"Sop1", "Sop2", "Sopc", "Sopk", "Sopp", "Smem"} | VECTOR_MEMORY | VECTOR_ALU
ADDRESS_ROLES = {"Vaddr", "Base", "Soffset"}

# Known by name only: narrow and packed types, and operations with a syntax or an effect of their own.
NAME_ONLY = re.compile(
    r"^v_(?!accvgpr).*([fiub]16|fp[468]|bf[68]|[iu][48](_|$)|pk|interp|dot|permlane|swap|sad|bitop"
    r"|mfma|wmma|div_fmas|cvt_scale|ld_scale|fmaak_f64|fmamk_f64|illegal)"
    r"|^v_s_|^ds_(swizzle|bvh)|^tbuffer_|^tensor_|^cluster_|_async_|^s_atc|^s_(buffer_)?prefetch"
)
IMAGE_ACCESS = re.compile(r"image_(load|store)(_mip)?(_pck)?(_sgn)?$")
READS_MASK = re.compile(r"v_(cndmask|addc|subb|\w+_ci_)")
IMMEDIATES = (
    (r"s_c?branch|s_call|s_subvector", "Branch"),
    (r"s_[gs]etreg", "Hwreg"),
    (r"s_sendmsg", "Message"),
    (r"s_waitcnt$", "Waitcnt"),
    (r"s_waitcnt_depctr|s_wait_alu", "Depctr"),
    (r"s_delay_alu", "Delay"),
    (r"s_set_gpr_idx", "IndexMode"),
    (r"s_version", "Version"),
    (r"s_endpgm$", "Optional"),
)


@dataclass(frozen=True)
class Slot:
    role: str
    place: str
    type: str
    text: str = ""  # an operand that fits
    kinds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Signature:
    slots: tuple[Slot, ...]
    modifiers: tuple[str, ...] = ()
    suffix: str = ""  # the modifiers that the example needs

    def operands(self, **changed: str | None) -> str:
        """An example, with the operands of some roles changed or dropped."""
        texts = (changed.get(slot.role, slot.text) for slot in self.slots)
        return ", ".join(text for text in texts if text is not None) + self.suffix


def stem(name: str) -> str:
    return name.removesuffix("_e32").removesuffix("_e64")


def register(file: str, first: int, count: int) -> str:
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


def width(text: str) -> int:
    found = re.search(r"\[(\d+):(\d+)\]", text)
    return int(found[2]) - int(found[1]) + 1 if found else 1


def value_type(name: str, role: str, words: int) -> str:
    is_source = role.startswith("Src")
    # LLVM reads the constants of the other scalar operations on halves as 32-bit ones.
    if (
        is_source
        and words == 1
        and re.match(r"s_(add|sub|mul|min|max|fmac).*_f16$", name)
    ):
        return "Half"
    if is_source and words == 2 and re.match(r"v_.*_f64$", stem(name)):
        return "Double"
    return f"Words({words})"


def register_slot(op: Found, text: str, number: int, mask: str) -> Slot:
    role = place = PLACES[number]
    writes_mask = role == "Carry" or (role == "Dst" and op.name.startswith("v_cmp"))
    if writes_mask or (role == "Src2" and READS_MASK.match(op.name)):
        return Slot(role, place, "Mask", register("s", number, width(mask)))
    is_stored = op.format in ("Mubuf", "Smem") and re.search("store|atomic", op.name)
    is_read = re.match(r"s_(cmpk|setreg|waitcnt|cbranch_i)", op.name)
    if role == "Dst" and (is_stored or is_read):
        role = "Src0"
    if role == "Src1" and re.search("ma(d?)mk", op.name):
        role = "Src2"
    return Slot(role, place, value_type(op.name, role, width(text)), text)


def other_slot(op: Found, text: str, position: int) -> Slot | None:
    if text in ("vcc", "vcc_lo"):
        return Slot(
            ("Dst", "Carry", "Src2", "Src2", "Src2")[position], "Vcc", "Mask", text
        )
    if text == "off" and op.format == "Scratch":
        return Slot("Vaddr", "Vaddr", "Words(1)", text)
    if op.tail and not text.startswith("hwreg"):
        role = "Src0" if op.format == "Sopk" else f"Src{position - 1}"
        return Slot(role, "Tail", value_type(op.name, role, 1), "0x1234", ("LITERAL",))
    kind = next(
        (kind for pattern, kind in IMMEDIATES if re.match(pattern, op.name)), None
    )
    place = {"Sopp": "Imm", "Sopk": "Imm", "Sop1": "Src0", "Sopc": "Src1"}.get(
        op.format
    )
    if place and (kind or place == "Imm"):
        return Slot("Imm", place, f"Imm({kind or 'Small'})", "1")
    return None


def outline(chip: str, op: Found) -> Signature | None:
    """The operands that the probe showed, or None if the operation is known by name only."""
    if op.format not in ENCODED or NAME_ONLY.search(op.name):
        return None
    if op.format == "Mimg":
        return (
            image(op)
            if llvm.generation(chip) < 10 and IMAGE_ACCESS.match(op.name)
            else None
        )
    text = re.sub(r"/\*.*?\*/", "", op.operands)
    text = re.sub(r"(^| )(offset:0x0|th:TH_(LOAD|STORE)_NT)", "", text)
    if "atomic" not in op.name:
        text = re.sub(r"(^| )(glc|sc0)$", "", text)
    suffix = "".join(re.findall(r"(?:^| )(?:offen|lds|gds|glc|sc0|th:\w+)\b", text))
    text = re.sub(r"\(.*\)", "()", text.removesuffix(suffix))
    mask = "s[0:1]" if llvm.generation(chip) < 10 else "s0"
    slots = []
    for position, operand in enumerate(filter(None, text.split(", "))):
        found = re.fullmatch(r"[sva]\[?(\d+)(:\d+\])?", operand)
        if found and int(found[1]) in PLACES:
            slots.append(register_slot(op, operand, int(found[1]), mask))
        elif slot := other_slot(op, operand, position):
            slots.append(slot)
        else:
            return None
    return Signature(tuple(slots), suffix=" " + suffix.strip())


def image(op: Found) -> Signature:
    data = Slot("Src0" if "store" in op.name else "Dst", "Dst", "Words(1)", "v16")
    address = Slot("Vaddr", "Vaddr", "Words(1)", "v80")
    descriptor = Slot("Base", "Base", "Words(8)", "s[56:63]")
    return Signature((data, address, descriptor), suffix=" dmask:0x1")


def examples(signature: Signature) -> Iterator[Signature]:
    """The outline, and then the same with constants for sources that cannot be its registers."""
    yield signature
    for roles, constant in (
        (("Src1",), "1"),
        (("Src0", "Src1"), "1"),
        (("Src0",), "null"),
    ):
        slots = (
            replace(x, text=constant) if x.role in roles else x for x in signature.slots
        )
        yield replace(signature, slots=tuple(slots))


def kind_probes(chip: str, op: Found, slot: Slot) -> dict[str, str]:
    if slot.type.startswith("Imm"):
        return {"NEG": "-1"} if slot.type in ("Imm(Small)", "Imm(Hex)") else {}
    if (
        slot.place in ("Tail", "Vcc")
        or slot.role in ADDRESS_ROLES
        or op.format in VECTOR_MEMORY
    ):
        return {}
    words = {
        "Half": 1,
        "Double": 2,
        "Mask": 2 if llvm.generation(chip) < 10 else 1,
    }.get(slot.type)
    words = words or int(slot.type[len("Words(") : -1])
    probes = {
        kind: register(kind[0].lower(), 80, words) for kind in ("SGPR", "VGPR", "ACC")
    }
    probes |= {"EXEC": "exec_lo" if words == 1 else "exec", "M0": "m0", "NULL": "null"}
    if slot.role.startswith("Src"):
        probes |= {"INLINE": "1", "LITERAL": "0x1234", "NAMED": "src_scc"}
        if op.format == "Vop3":
            probes |= {"NEG": f"-{probes['VGPR']}", "ABS": f"|{probes['VGPR']}|"}
    return probes


def modifier_probes(chip: str, op: Found, signature: Signature) -> dict[str, str]:
    plain = signature.operands()
    if op.format in VECTOR_ALU:
        return (
            {"CLAMP": f"{plain} clamp", "OMOD": f"{plain} mul:2"}
            if op.format == "Vop3"
            else {}
        )
    if op.format == "Ds":
        local = plain.removesuffix("gds")
        probes = {
            "OFFSET": f"{local} offset:4{signature.suffix}",
            "GDS": f"{local} gds",
        }
        return probes | {"OFFSET_PAIR": f"{local} offset1:4", "NO_GDS": local}
    if op.format not in VECTOR_MEMORY and op.format != "Smem":
        return {}
    if op.format == "Mimg":
        return {"CACHE": f"{plain} glc", "D16": f"{plain} d16"}
    is_cdna3 = chip in ("gfx942", "gfx950") and op.format != "Smem"
    policy = (
        "scope:SCOPE_SYS"
        if llvm.generation(chip) == 12
        else "sc1"
        if is_cdna3
        else "slc"
    )
    if op.format == "Smem" and llvm.generation(chip) < 12:
        policy = "glc"
    probes = {
        "CACHE": plain
        if policy in plain or "lds" in signature.suffix
        else f"{plain} {policy}"
    }
    bare = replace(signature, suffix=" offen" if "offen" in signature.suffix else "")
    if "atomic" in op.name:
        returns = (
            "th:TH_ATOMIC_RETURN"
            if llvm.generation(chip) == 12
            else "sc0"
            if is_cdna3
            else "glc"
        )
        return probes | {
            "RETURN": f"{bare.operands()} {returns}",
            "NO_RETURN": bare.operands(Dst=None),
        }
    probes["LDS"] = f"{bare.operands(Dst=None)} lds"
    if op.format == "Mubuf" and signature.slots and signature.slots[0].place == "Dst":
        data = signature.slots[0]
        probes["TFE"] = (
            bare.operands(**{data.role: register("v", 16, width(data.text) + 1)})
            + " tfe"
        )
    return probes


def accepted(chip: str, questions: list[tuple[Found, str]]) -> list[llvm.Answer | None]:
    answers = llvm.assemble(
        chip, [f"{op.name} {operands}" for op, operands in questions]
    )
    pairs = zip(questions, answers, strict=True)
    return [
        answer if answer and answer.name == op.name else None
        for (op, _), answer in pairs
    ]


def learn(chip: str, ops: list[Found]) -> dict[Found, Signature]:
    """The signature of each operation that is to be encoded."""
    outlines = ((op, outline(chip, op)) for op in ops)
    tried = [
        (op, example) for op, first in outlines if first for example in examples(first)
    ]
    signatures: dict[Found, Signature] = {}
    for (op, example), answer in zip(
        tried, accepted(chip, [(op, x.operands()) for op, x in tried]), strict=True
    ):
        if answer and op not in signatures:
            signatures[op] = with_radix(example, answer)

    # Each question is about a role, or about the modifiers if its role is None.
    questions: list[tuple[Found, str | None, str, str]] = []
    for op, signature in signatures.items():
        for slot in signature.slots:
            for kind, text in kind_probes(chip, op, slot).items():
                questions.append(
                    (op, slot.role, kind, signature.operands(**{slot.role: text}))
                )
        questions += [
            (op, None, *probe) for probe in modifier_probes(chip, op, signature).items()
        ]
    taken: dict[tuple[Found, str | None], tuple[str, ...]] = {}
    answers = accepted(chip, [(op, text) for op, _, _, text in questions])
    for (op, role, kind, _), answer in zip(questions, answers, strict=True):
        if answer:
            taken[op, role] = (*taken.get((op, role), ()), kind)

    def completed(op: Found, signature: Signature) -> Signature:
        slots = (
            replace(x, kinds=x.kinds + taken.get((op, x.role), ()))
            for x in signature.slots
        )
        return replace(
            signature, slots=tuple(slots), modifiers=taken.get((op, None), ())
        )

    return {op: completed(op, signature) for op, signature in signatures.items()}


def with_radix(signature: Signature, answer: llvm.Answer) -> Signature:
    """Marks the immediates that LLVM prints in hex however small they are."""
    if not answer.text.endswith("0x1"):
        return signature
    slots = (replace(x, type=x.type.replace("Small", "Hex")) for x in signature.slots)
    return replace(signature, slots=tuple(slots))
