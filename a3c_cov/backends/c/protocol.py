"""The numbers that the back end shares with its C runtime, and the header that passes them on.

The runtime uses these constants and enum members under their Python names.
"""

import re
from enum import Enum, IntEnum, IntFlag, auto

from a3c_cov.backends.c.inputs.objects import EventKind, Ownership
from a3c_cov.model import values
from a3c_cov.model.program import SiteKind
from a3c_cov.model.trace import Severity, Status

#: The most items that any buffer is given.
MAX_BUFFER_ITEMS = 1 << 17
#: The most dimensions of a matrix whose sizes are parameters.
MAX_DIMENSIONS = 4
#: The most variable arguments of each class, integer or real, that a call passes.
MAX_ARGUMENTS = 8
#: The most bytes of a compared string that a trace reports.
MAX_TEXT = 64
#: Devices lie from this address up to 4 GB. The kernel maps nothing below it.
FIRST_DEVICE_ADDRESS = 0x10000
#: The most scripts of reads in a file, and the most values in one.
MAX_REGISTERS, MAX_READS = 4096, 8
#: A number from this size up counts as large.
LARGE_INPUT = 1 << 16
#: The most callers that are noted for an allocation.
MAX_FRAMES = 8
#: The child exits with this when it fails outside the target.
OWN_EXIT_STATUS = 113
#: The size of the shared `struct feedback`: its fixed part, and its part for each site.
FEEDBACK_BYTES, FEEDBACK_BYTES_PER_SITE = 3 << 20, 48
#: The size of the fuzzer's corpus, which is shared too, and of the largest test that it mutates.
CORPUS_BYTES, MAX_FUZZED_BYTES = 17 << 20, 1 << 15
#: The target sees only environment variables that start with this, and sees them without it.
TARGET_ENV_PREFIX = "A3C_GIVEN_"


class Command(IntEnum):
    """What a request asks for."""

    SET_UP = 0
    BATCH = 1
    TRACE = 2
    RUN_LOG = 3
    FUZZ = 4
    SCREEN = 5


class OperandForm(IntEnum):
    """What the operands of a comparison are."""

    SIGNED = 0
    UNSIGNED = 1
    REAL = 2
    NO_OPERANDS = 3
    TEXTS = 4
    BYTE_IN_TEXT = 5


class NodeKind(IntEnum):
    """The fuzzer's names for the search's types. It relies on their order."""

    WHOLE = 0
    TRUE_OR_FALSE = auto()
    REFERENCE = auto()
    SINGLE = auto()
    REAL_NUMBER = auto()
    BUFFER = auto()
    STRING = auto()
    FIELDS = auto()
    ALTERNATIVES = auto()
    SEQUENCE = auto()


class Trait(IntFlag):
    """What the child should know about a site."""

    NONE = 0
    #: It matches input against a keyword byte by byte, so each further match is a new state.
    MATCHER = 1
    #: It is the first case of a state machine's switch, so each transition is a new state.
    MACHINE = 2
    #: The function that it enters takes variable arguments.
    VARIADIC = 4
    ENDS_IF_FALSE = 8
    ENDS_IF_TRUE = 16
    #: The items of the table that it looks into are signed.
    SIGNED_TABLE = 32
    #: It tests the result of a call, so getting further in the callee counts as coming nearer.
    OF_RESULT = 64


class Failed(IntFlag):
    """What was made to fail during a call."""

    AN_ALLOCATION = 1
    A_STDIO_CALL = 2


class Rule(IntFlag):
    """What a function's name and code suggest about its use."""

    CONSTRUCTS = auto()
    #: It writes to a struct that has a constructor, but is not that constructor.
    FILLS_PART = auto()
    FAILS_WITH_ZERO = auto()
    FAILS_UNLESS_ZERO = auto()
    #: Its result is a code from a list of errors.
    RETURNS_ERROR_CODE = auto()
    #: It relies on what its caller says, or on a struct that the caller must have set up and that
    #: a test can only fill in.
    TRUSTS_CALLER = auto()
    #: It may leave a pointer where the search for leaks cannot see it.
    HIDES_POINTERS = auto()
    #: It takes a struct that has no constructor, but whose numbers the file's own code keeps up.
    TAKES_OWN_STATE = auto()
    PARSES_REALS = auto()


class Circumstance(IntFlag):
    """What had happened in a run when it went wrong, that bears on who is to blame."""

    #: An input was at least `LARGE_INPUT`, or at least 2 ** 40.
    LARGE_NUMBER = auto()
    HUGE_NUMBER = auto()
    #: The overflow was that of adding a small number, or of changing a sign.
    SMALL_TERM = auto()
    NEGATION = auto()
    #: A real number did not fit its integer type. One may have been read from text.
    BAD_CAST = auto()
    PARSED_REAL = auto()
    #: A function ran before the one that sets its variables up, or after they were shut down.
    NOT_SET_UP = auto()
    #: Memory was used that went with an object which the test has released.
    AFTER_RELEASE = auto()
    #: An object was used again after a call on it had returned an error code.
    AFTER_ERROR = auto()
    #: A call that `Rule.TAKES_OWN_STATE` got numbers, or one that `Rule.TRUSTS_CALLER` was made.
    FILLED_STATE = auto()
    TRUSTED_CALLER = auto()
    #: A constructor was given flags, of which some may be for the library's own use.
    GIVEN_FLAGS = auto()
    GUESSED_SIZE = auto()
    FROM_STUB = auto()
    FROM_REGISTER = auto()
    FROM_SETTING = auto()
    FAILED_ALLOCATION = auto()
    #: It was cut short in a loop that would have ended, or that a script kept going.
    LONG_LOOP = auto()


class BuildOp(IntEnum):
    """The first number of a builder's row."""

    KEEP = 0
    INTEGER = auto()
    LISTED = auto()
    LENGTH = auto()
    WITHIN = auto()
    FALSE_LENGTH = auto()
    EXTREME_LENGTH = auto()
    FLOATING = auto()
    RECORD = auto()
    ONE_OF = auto()
    OBJECT = auto()
    ITEMS = auto()
    CHARS = auto()
    SPACE = auto()
    INTO = auto()
    BACK = auto()
    HANDLE = auto()
    SET = auto()
    GLOBAL = auto()
    STREAM = auto()
    FAIL_ALLOCATION = auto()
    SYNTHETIC_STATE = auto()
    VARIABLE = auto()
    ENVIRONMENT = auto()
    REGISTER = auto()
    FILE_CONTENTS = auto()


class Access(IntFlag):
    """What an expression does with a volatile object."""

    READS = 1
    WRITES = 2
    #: What it reads is written back with some bits cleared, or set.
    CLEARS = 4
    SETS = 8
    #: It is in a loop.
    REPEATS = 16
    #: A loop waits on it, so it may follow a script although it is in ordinary memory.
    IN_MEMORY = 32
    #: The file also writes this register, so what it holds may be the program's own choice.
    SETTING = 64


class Response(IntEnum):
    """What a register does when its script has ended and the code goes on waiting."""

    CHANGES = 0
    STAYS = 1
    #: An interrupt handler is called.
    INTERRUPTS = 2


class Storage(IntEnum):
    """Where a buffer lies."""

    BLOCK = 0
    #: In a block whose size is a guess, so that running over its end is not a finding.
    GUESSED_BLOCK = 1
    IN_PLACE = 2
    #: In place, as a flexible array member.
    TAIL = 3


_ENUMS: tuple[type[Enum], ...] = (
    Status,
    Severity,
    SiteKind,
    Command,
    OperandForm,
    NodeKind,
    Trait,
    BuildOp,
    Storage,
    Ownership,
)
_ENUMS += (Access, Failed, Response, EventKind, Rule, Circumstance)
_LIMITS = {name: value for name, value in globals().items() if type(value) is int}
_LIMITS |= {"MAX_WRITTEN_CALLS": values.MAX_CALLS, "MAX_REPEATED_CALLS": values.MAX_REPEATED_CALLS}
_LIMITS |= {f"FIRST_{status.severity.name}": status.value for status in reversed(Status)}


def header() -> str:
    """Return the text of the header that the runtime is compiled with."""
    lines = [f'#define TARGET_ENV_PREFIX "{TARGET_ENV_PREFIX}"']
    for enum in _ENUMS:
        tag = re.sub(r"\B(?=[A-Z])", "_", enum.__name__).lower()
        members = (f"{name} = {member.value}" for name, member in enum.__members__.items())
        lines.append(f"enum {tag} {{ {', '.join(members)} }};")
    lines += [f"enum {{ {name} = {value} }};" for name, value in _LIMITS.items()]
    return "\n".join(lines) + "\n"
