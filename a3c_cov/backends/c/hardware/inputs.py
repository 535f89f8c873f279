"""Hardware as inputs: what registers read, interrupts, register blocks and rounds of a task."""

import re

from a3c_cov.backends.c.front.ctype import CType, Kind
from a3c_cov.backends.c.front.scope import SymbolRole
from a3c_cov.backends.c.hardware.devices import Instance
from a3c_cov.backends.c.hardware.model import Hardware, Register
from a3c_cov.backends.c.inputs import objects
from a3c_cov.backends.c.inputs.access_analysis import AccessAnalysis
from a3c_cov.backends.c.inputs.builders import (
    BuildContext,
    Builder,
    Built,
    Cell,
    Integer,
    OneOf,
    Part,
    Row,
    Setter,
    Synthetic,
)
from a3c_cov.backends.c.protocol import FIRST_DEVICE_ADDRESS, MAX_READS, BuildOp, Response
from a3c_cov.model import types
from a3c_cov.model.types import Value

#: A function gets scripts for this many registers, and a wait gets this many handlers.
MAX_SCRIPTED, MAX_HANDLERS = 96, 3

_HANDLER = re.compile(r"irq|isr|interrupt|handler|callback|vect", re.IGNORECASE)
#: The child's own code and data lie below this, where a stray write would damage them.
_LEAST_FREE_ADDRESS = 1 << 26


class _Reads(Builder):
    """The values of some bits at their next reads, and what happens if a loop goes on waiting."""

    def __init__(
        self, register: Register, then: Response, least: int = 1, handler: tuple[str, int] = ("", 0)
    ) -> None:
        is_flag = register.mask.bit_count() == 1
        value = types.Bool() if is_flag else types.Int(0, register.mask)
        super().__init__(types.Seq(value, least, MAX_READS) if least else None)
        self._number, (name, function) = register.number, handler
        self._row: Row = [
            BuildOp.REGISTER,
            register.number,
            int(is_flag),
            then,
            name or 0,
            function,
        ]
        self._label = f"register {then.name.lower()}"

    @property
    def label(self) -> str:
        return self._label

    def row(self) -> Row:
        return self._row

    def make(self, value: Value, context: BuildContext) -> Built:
        context.call.reads[self._number] = value
        return super().make(value, context)


class _Rounds(Builder):
    """How many rounds of an endless loop are run."""

    def __init__(self) -> None:
        super().__init__(types.Int(2, 8))

    def row(self) -> Row:
        return [BuildOp.INTEGER, 0, Setter("__a3c_set_rounds(__a3c_value);"), 0]


class _Address(Integer):
    """The address of one of some devices, each with the text that stands for it."""

    def __init__(self, cell: Cell, texts: dict[int, str]) -> None:
        super().__init__(cell, BuildOp.LISTED, options=tuple(texts))
        self._texts = list(texts.values())

    def make(self, value: Value, context: BuildContext) -> Built:
        return Built(objects.Expression(self._texts[value], self._options[value]))


def block_pointer(cell: Cell, instances: list[Instance]) -> Builder:
    """Return the builder of a pointer to a register block."""
    return _Address(cell, {each.address: each.pointer for each in instances})


def plain_pointer(cell: Cell, bases: dict[int, str]) -> Builder:
    """Return the builder of any other pointer to a device."""
    return _Address(cell, {address: f"(void *){text}" for address, text in bases.items()})


def address_number(cell: Cell, bases: dict[int, str]) -> Builder:
    """Return the builder of an integer that is used as an address. It may be checked first."""
    high, low = Integer(cell), Integer(cell)
    high.type = types.Int(_LEAST_FREE_ADDRESS, min(cell.limits[1], (1 << 32) - 1))
    low.type = types.Int(0, FIRST_DEVICE_ADDRESS - 1)
    return OneOf([(_Address(cell, bases), 0.75), (Synthetic(high), 0.15), (Synthetic(low), 0.1)])


def hardware_parts(
    hardware: Hardware, access: AccessAnalysis, name: str, kind: CType
) -> list[Part]:
    """Return the inputs that a function of this type takes from hardware."""
    if not hardware.is_used:
        return []
    parts: list[Part] = []
    registers = hardware.registers(name)
    for register in registers:
        if len(parts) == MAX_SCRIPTED or not _can_name(register, kind):
            continue
        handlers = _handlers(access, name, register)
        for handler, _ in handlers:
            registers += [each for each in hardware.registers(handler) if each not in registers]
        idle = [_Reads(register, Response.INTERRUPTS, 0, each) for each in handlers]
        idle = idle or [_Reads(register, Response.CHANGES, 0)]
        choices: list[tuple[Builder, float]] = [(each, 0.5 / len(idle)) for each in idle]
        choices += [(_Reads(register, Response.CHANGES), 0.42)]
        choices += [(_Reads(register, Response.STAYS), 0.08)]
        parts.append(Part(register.name, "0", OneOf(choices)))
    return parts + [Part("rounds@", "0", _Rounds())] * hardware.loops_forever(name)


def handle_position(register: Register, function: CType) -> int | None:
    """Return the parameter that a polled member of a handle is reached from."""
    body = register.polled.root.type.target.body if register.polled else None
    kinds = (each.type for each in function.parameters)
    return next((n for n, x in enumerate(kinds) if x.is_address and x.target.body is body), None)


def _can_name(register: Register, function: CType) -> bool:
    is_global = register.polled is None or register.polled.root.role is SymbolRole.GLOBAL
    return is_global or handle_position(register, function) is not None


def _handlers(access: AccessAnalysis, waiter: str, register: Register) -> list[tuple[str, int]]:
    """Return the interrupt handlers that change a polled object, each with its index."""
    if not (polled := register.polled):
        return []
    changed = re.findall(r"\w+", polled.root.name + polled.path)[-1]
    found = []
    for index, name in enumerate(access.unit.own_functions):
        symbol, mod_ref = access.unit.lookup(name), access.closure(name)
        if not symbol or symbol.type.parameters or symbol.type.target.kind is not Kind.VOID:
            continue
        waits = name == waiter or waiter in mod_ref.functions
        if _HANDLER.search(name) and not waits and changed in (x.name for x in mod_ref.writes):
            found.append((name, index))
    return found[:MAX_HANDLERS]
