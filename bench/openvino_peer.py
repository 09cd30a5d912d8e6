"""Time OpenVINO on the CPU, in float32 and at fixed shapes, which is its fastest. It is called through its C library.

The flags and the JSON are those of the peer for ONNX Runtime, in peer/main.go.
"""

import argparse
import ctypes
import json
import time
from statistics import median

import numpy as np

Handle = ctypes.c_void_p
Arrays = dict[str, np.ndarray]


class PartialShape(ctypes.Structure):
    _fields_ = [("least_rank", ctypes.c_int64), ("greatest_rank", ctypes.c_int64), ("extents", Handle)]


class Library:
    def __init__(self, path: str) -> None:
        self.functions = ctypes.CDLL(path)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.functions, f"ov_{name}")(*arguments):
            raise SystemExit(f"ov_{name} failed with status {status}")

    def make(self, name: str, *arguments: object, properties: tuple[bytes, ...] = ()) -> Handle:
        """Call a function that gives a handle, after its arguments and before any properties."""
        handle = Handle()
        self.call(name, *arguments, ctypes.byref(handle), *properties)
        return handle

    def version(self) -> str:
        build_and_description = (ctypes.c_char_p * 2)()
        self.call("get_openvino_version", build_and_description)
        build: bytes = build_and_description[0] or b""
        return build.decode().partition("-")[0]


def fix_shapes(library: Library, model: Handle, inputs: Arrays) -> None:
    names = (ctypes.c_char_p * len(inputs))(*(name.encode() for name in inputs))
    shapes = (PartialShape * len(inputs))()
    for shape, array in zip(shapes, inputs.values(), strict=True):
        extents = (ctypes.c_int64 * max(array.ndim, 1))(*array.shape)
        library.call("partial_shape_create_static", ctypes.c_int64(array.ndim), extents, ctypes.byref(shape))
    library.call("model_reshape", model, names, shapes, ctypes.c_size_t(len(inputs)))


def prepare(library: Library, path: str, inputs: Arrays, threads: str) -> Handle:
    """Return a request that holds the inputs."""
    core = library.make("core_create")
    model = library.make("core_read_model", core, path.encode(), None)
    fix_shapes(library, model, inputs)
    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    properties = tuple(word.encode() for pair in settings.items() for word in pair)
    count = ctypes.c_size_t(len(properties))
    compiled = library.make("core_compile_model", core, model, b"CPU", count, properties=properties)
    request = library.make("compiled_model_create_infer_request", compiled)
    for name, array in inputs.items():
        tensor = library.make("infer_request_get_tensor", request, name.encode())
        ctypes.memmove(library.make("tensor_data", tensor), array.tobytes(), array.nbytes)
    return request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--library", required=True)
    parser.add_argument("--input", required=True)
    parser.add_argument("--threads", default="1")
    parser.add_argument("--duration", default="400ms")
    args = parser.parse_args()
    library, inputs = Library(args.library), dict(np.load(args.input))

    start = time.perf_counter()
    request = prepare(library, args.model, inputs, args.threads)
    library.call("infer_request_infer", request)
    first = time.perf_counter() - start

    times: list[float] = []
    end = time.perf_counter() + float(args.duration.removesuffix("ms")) / 1e3
    while (start := time.perf_counter()) < end or len(times) < 3:
        library.call("infer_request_infer", request)
        times.append(time.perf_counter() - start)
    usual = median(times)
    print(json.dumps({"load_ms": 1e3 * (first - usual), "median_ms": 1e3 * usual, "version": library.version()}))


if __name__ == "__main__":
    main()
