"""Complete what a child has found with the types of the model, which may form cycles."""

from a3c_cov.backends.python.child.module_info import ModuleInfo
from a3c_cov.backends.python.child.specs import Spec
from a3c_cov.model import types
from a3c_cov.model.program import Module
from a3c_cov.model.tree import MAX_LABEL


def add_signatures(module: Module, info: ModuleInfo) -> None:
    """Give each function that a test can call its signature."""
    table = types_of(info.table)
    for function, called in zip(module.functions, info.functions, strict=True):
        if called.signature is not None:
            signature = table[called.signature]
            assert isinstance(signature, types.Record)
            function.signature = signature


def types_of(table: list[Spec]) -> list[types.Type]:
    """Return the type of each spec. They are linked afterwards, since they may form cycles."""
    made = [_unlinked(spec) for spec in table]
    for spec, kind in zip(table, made, strict=True):
        kind.samples, kind.fallback = spec.samples, spec.fallback
        kind.is_document = spec.is_document
        if isinstance(kind, types.Seq):
            kind.item = made[spec.item]
        elif isinstance(kind, types.Union):
            kind.members = [made[member] for member in spec.members]
            kind.labels = tuple(_label(table[member]) for member in spec.members)
        elif isinstance(kind, types.Record):
            pairs = zip(spec.names, spec.parts, strict=True)
            kind.fields = [types.Field(str(name), made[part]) for name, part in pairs]
    return made


def _label(spec: Spec) -> str:
    if spec.wrong:
        return "wrong"
    if spec.mock or "SimpleNamespace" in spec.template:
        return f"fake {' '.join(spec.names[:3])}"
    if spec.form == "keyed" or spec.positional:
        return "tuple" if spec.positional else "dict"
    made = spec.template.removeprefix("${").rpartition(":")[2][:MAX_LABEL]
    return spec.into.removeprefix("frozen") or f"_ {spec.of or spec.kind or made}"


def _unlinked(spec: Spec) -> types.Type:
    match spec.form:
        case "int":
            return types.Int(spec.low, spec.high)
        case "float":
            return types.Float()
        case "bool":
            return types.Bool()
        case "text":
            return types.Text(spec.min_len, spec.max_len, spec.pattern)
        case "bytes":
            return types.Bytes(spec.min_len, spec.max_len)
        case "choice":
            return types.Choice(tuple(spec.options))
        case "absent":
            return types.Choice((types.LEFT_OUT,))
        case "seq":
            return types.Seq(types.Bool(), spec.min_len, spec.max_len)
        case "union":
            return types.Union([], list(spec.weights))
        case "ref":
            return types.Ref(spec.kind)
    return types.Record()
