"""Works out the values in the case files beside this script, and rewrites their "=" lines.

It needs numpy, torch and onnx. The format is described in ../cases_test.go.
"""

import importlib
import math
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

np = importlib.import_module("numpy")
torch = importlib.import_module("torch")
onnx = importlib.import_module("onnx")
reference = importlib.import_module("onnx.reference")

# The modules above are optional, so their types are not known here.
Array: TypeAlias = Any


def rand(*shape: int, dtype: str = "float32") -> Array:
    """Returns small numbers that depend only on the shape: tenths, or integers."""
    whole = np.random.default_rng(zlib.crc32(repr(shape).encode())).integers(
        -20, 21, shape
    )
    return (whole / 10 if dtype.startswith("float") else whole).astype(dtype)


def f(name: str, *args: Array, **options: object) -> Array:
    """Applies a function of torch.nn.functional to arrays."""
    operands = [torch.tensor(x) if isinstance(x, np.ndarray) else x for x in args]
    return getattr(torch.nn.functional, name)(*operands, **options).numpy()


def node(name: str, *args: Array, **attributes: object) -> Array:
    """Applies an operator of ONNX, by its reference implementation. None omits an operand."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(args)]
    evaluator = reference.ReferenceEvaluator(
        onnx.helper.make_node(name, names, ["y"], **attributes)
    )
    return evaluator.run(None, {n: x for n, x in zip(names, args, strict=True) if n})[0]


def array_of(dtype: str) -> Callable[[object], Array]:
    return lambda values: np.asarray(values).astype(dtype)


def values_of(result: Array) -> Iterator[str]:
    """Yields a "=" line for each array in a result."""
    for field in result if isinstance(result, tuple | list) else [result]:
        x = np.asarray(field)
        numbers = (
            f"{v:.8g}" if isinstance(v, float) else str(int(v))
            for v in x.ravel().tolist()
        )
        yield " ".join([f"= {x.dtype}[{','.join(map(str, x.shape))}]", *numbers])


def rewritten(text: str) -> Iterator[str]:
    scope: dict[str, object] = {
        "np": np,
        "math": math,
        "rand": rand,
        "f": f,
        "node": node,
    }
    scope |= {
        "f32": array_of("float32"),
        "i32": array_of("int32"),
        "i64": array_of("int64"),
    }
    for line in text.splitlines():
        if line.startswith("="):
            continue
        yield line
        subject, arrow, formula = line.partition(" <- ")
        if arrow and not line.startswith("#"):
            result = eval(formula, scope)
            if subject.isidentifier():
                scope[subject] = result
            yield from values_of(result)


if __name__ == "__main__":
    for path in sorted(Path(__file__).parent.glob("*.cases")):
        path.write_text("".join(line + "\n" for line in rewritten(path.read_text())))
