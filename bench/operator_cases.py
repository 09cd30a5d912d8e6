"""The cases of operators.py: each supported ONNX operator, at a real size and in its common dtypes.

Every function takes a scale n, and yields cases whose work is proportional to it. The full size is n = 10.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

F16, F32, F64, I8, U8, I32, I64, BOOL = "float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool"
CODES = {F32: 1, U8: 2, I8: 3, I32: 6, I64: 7, BOOL: 9, F16: 10, F64: 11}  # ONNX's numbers for the dtypes.
NUMBERS = (F32, F64, I32, I64)


@dataclass(frozen=True)
class Data:
    """Uniform noise, which is an input unless it is constant. An integer is below high."""

    shape: tuple[int, ...]
    dtype: str
    low: float
    high: float
    constant: bool = False
    ascending: bool = False  # Whether each row is sorted.

    def draw(self, random: np.random.Generator) -> np.ndarray:
        values = np.asarray(random.uniform(self.low, self.high, self.shape))
        if self.ascending:
            values.sort()
        if self.dtype == BOOL:
            return np.asarray(values > 0)
        return np.asarray(values if self.dtype.startswith("float") else np.floor(values)).astype(self.dtype)


@dataclass(frozen=True)
class Case:
    name: str
    body: str  # In ONNX's text syntax. The outputs are those of the last node.
    operands: dict[str, Data | ArrayLike]  # Any that is not Data is a constant.
    opset: int = 21
    comparable: bool = True  # False where ONNX leaves the numbers open, as it does random ones.


def data(*shape: int, dtype: str = F32, within: tuple[float, float] | None = None) -> Data:
    usual = {U8: (0, 256), I8: (-64, 64), I32: (-100, 100), I64: (-100, 100)}.get(dtype, (-1, 1))
    return Data(shape, dtype, *(within or usual))


def weights(*shape: int, dtype: str = F32, within: tuple[float, float] | None = None) -> Data:
    return replace(data(*shape, dtype=dtype, within=within or ((-0.1, 0.1) if dtype == F32 else None)), constant=True)


def indices(bound: int, *shape: int, dtype: str = I64) -> Data:
    return data(*shape, dtype=dtype, within=(0, bound))


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def graph(name: str, body: str, **operands: Data | ArrayLike) -> Case:
    return Case(name, body, operands)


def node(operator: str, *operands: Data | ArrayLike | None, note: str = "", outputs: int = 1, opset: int = 21) -> Case:
    """Return the case of one node. The operator may be followed by its attributes, as in "Concat<axis = 1>"."""
    named = {f"x{i}": operand for i, operand in enumerate(operands) if operand is not None}
    arguments = ", ".join(f"x{i}" if f"x{i}" in named else '""' for i in range(len(operands)))
    dtypes = [operand.dtype for operand in operands if isinstance(operand, Data)]
    name = " ".join([operator.partition("<")[0].replace("com.microsoft.", "ms."), *dtypes[:1], note]).strip()
    return Case(name, f"{', '.join(f'y{i}' for i in range(outputs))} = {operator}({arguments})", named, opset)


def unchecked(case: Case) -> Case:
    return replace(case, comparable=False)


def elementwise(n: int) -> Iterator[Case]:
    def matrix(dtype: str, within: tuple[float, float] | None = None) -> Data:
        return data(50 * n, 1024, dtype=dtype, within=within)

    for operators, dtypes, within in [
        ("Abs Neg Sign", NUMBERS, None),
        ("Acos Asin Atanh", [F32], (-0.99, 0.99)),
        ("Asinh Atan Ceil Cosh Erf IsInf IsNaN Sinh Tan", [F32], (-4, 4)),
        ("Cos Exp Floor Round Sigmoid Sin Tanh", [F32, F64], (-4, 4)),
        ("Acosh", [F32], (1, 100)),
        ("Log Reciprocal Sqrt", [F32, F64], (0.01, 100)),
        ("Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish Relu Selu Shrink Softplus Softsign", [F32], (-4, 4)),
        ("ThresholdedRelu com.microsoft.Gelu com.microsoft.FastGelu com.microsoft.QuickGelu", [F32], (-4, 4)),
        ("Relu Sigmoid", [F16], None),
        ("Not", [BOOL], None),
        ("BitwiseNot", [U8, I64], None),
    ]:
        yield from (node(name, matrix(dtype, within)) for name in operators.split() for dtype in dtypes)
    for operators, dtypes, within in [
        ("Add Mul Max Equal Less", [*NUMBERS, F16, U8], None),
        ("Sub Min", NUMBERS, None),
        ("Greater GreaterOrEqual LessOrEqual", [F32, I64], None),
        ("Div", NUMBERS, (1, 100)),
        ("Mod", [I32, I64], (1, 100)),
        ("Mod<fmod=1> Pow", [F32, F64], (0.5, 8)),
        ("Mean Sum", [F32], None),
        ("And Or Xor", [BOOL], None),
        ("BitwiseAnd BitwiseOr BitwiseXor", [U8, I32], None),
        ('BitShift<direction="LEFT">', [U8, "uint32", "uint64"], (0, 8)),
    ]:
        yield from (node(name, *[matrix(dtype, within)] * 2) for name in operators.split() for dtype in dtypes)
    for dtype in NUMBERS:
        yield node("Where", matrix(dtype=BOOL), matrix(dtype), matrix(dtype), note=dtype)
        yield node("Clip", matrix(dtype), np.array(0, dtype), np.array(1, dtype))
        yield node("Pow", matrix(dtype), np.array(2, dtype), note="squared")
        yield node("Add", matrix(dtype), data(50 * n, 1, dtype=dtype), note="of a column")
        yield node("Mul", data(17000 * n, 3, dtype=dtype), weights(3, dtype=dtype), note="of triples")
    for source, targets in [
        (F32, [F16, F64, U8, I32, I64, BOOL]), (F64, [F32, I64]), (F16, [F32]), (U8, [F32, I32]),
        (I32, [F32, I64]), (I64, [F32, F64, I32, BOOL]), (BOOL, [F32, I64]),
    ]:
        yield from (node(f"Cast<to={CODES[to]}>", matrix(source, (0, 99)), note="to " + to) for to in targets)
    yield node("CastLike", matrix(I64), np.float32(0))
    yield node("BitCast<to=6>", matrix(F32), opset=26)
    yield node("Swish", matrix(F32), opset=24)
    yield node("PRelu", data(n, 64, 28, 28), weights(64, 1, 1))
    yield node("com.microsoft.BiasGelu", matrix(F32), weights(1024))


def layout(n: int) -> Iterator[Case]:
    image = data(n, 64, 32, 32)
    for dtype in (F32, F16, U8, I64):
        matrix = data(50 * n, 1024, dtype=dtype)
        yield node("Transpose", matrix)
        yield node("Transpose<perm=[0,3,1,2]>", data(n, 128, 128, 3, dtype=dtype), note="of pixels")
        yield node("Concat<axis=1>", matrix, matrix)
        yield node("Slice", matrix, [0], [1024], [1], [2], note="with a step")
        yield node("Expand", data(50 * n, 1, dtype=dtype), [1, 1024])
    yield node("Transpose<perm=[0,2,1,3]>", data(n, 128, 12, 64), note="of heads")
    yield node("Concat<axis=1>", *[data(10000 * n, 1)] * 4, note="of columns")
    yield node("DepthToSpace<blocksize=2>", image)
    yield node("SpaceToDepth<blocksize=2>", image)
    yield node("Split<axis=1, num_outputs=2>", image, outputs=2)
    yield node("Tile", data(n, 64, 16, 16), [1, 1, 2, 2])
    yield node("Slice", image, [1, 1], [-1, -1], [2, 3])
    yield node("Slice", image, [-1], [-100], [3], [-1], note="backwards")
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield node(f'Pad<mode="{mode}">', image, [0, 0, 2, 2, 0, 0, 2, 2], note=mode)
    yield node("CenterCropPad<axes=[2,3]>", image, [24, 40])
    views = "a = Identity(x)  b = Flatten(a)  c = Unsqueeze(b, at)  d = Squeeze(c, at)  s = Shape(x)  y = Reshape(d, s)"
    yield graph("Identity Flatten Squeeze Reshape", views, x=image, at=[0])
    yield graph("ConstantOfShape", "s = Shape(x)  c = ConstantOfShape(s)  y = Add(x, c)", x=image)
    count = "n = Size(x)  zero = Constant<value_int=0>()  one = Constant<value_int=1>()  y = Range(zero, n, one)"
    yield graph("Range", count, x=image)
    yield node("EyeLike", data(50 * n, 1024))
    yield node("Trilu", data(50 * n, 1024))
    yield node("Trilu", data(4 * n, 128, 128, dtype=I64), note="in batches")


def indexing(n: int) -> Iterator[Case]:
    rows = 50 * n
    matrix = data(rows, 1024)
    yield node("Gather", weights(8000, 384), indices(8000, n, 128), note="of rows")
    yield node("Gather<axis=1>", matrix, indices(1024, 512), note="of columns")
    yield node("Gather<axis=1>", matrix, np.arange(256, 768), note="of a constant range")
    for dtype in (F32, I64):
        yield node("Gather", data(4096, dtype=dtype), indices(4096, rows, 512), note="of elements")
        yield node("GatherElements<axis=1>", data(rows, 1024, dtype=dtype), indices(1024, rows, 512))
    yield node("GatherElements<axis=0>", data(64, 512), indices(64, rows, 512), note="down columns")
    yield node("GatherND", data(256, 256), indices(256, 10000 * n, 2), note="of elements")
    yield node("GatherND", data(64, 64, 64), indices(64, 1000 * n, 2), note="of rows")
    updates = (indices(1024, rows, 256), data(rows, 256))
    yield node("Scatter<axis=1>", matrix, *updates, opset=10)
    yield node("ScatterElements<axis=1>", matrix, *updates)
    yield node('ScatterElements<axis=1, reduction="add">', matrix, *updates, note="adding")
    yield node('ScatterElements<reduction="max">', data(256, 64), indices(256, 200 * n, 64), data(200 * n, 64), note="max")
    yield node("ScatterND", data(256, 256), indices(256, 5000 * n, 2), data(5000 * n), note="of elements")
    yield node('ScatterND<reduction="add">', data(1024, 64), indices(1024, 500 * n, 1), data(500 * n, 64), note="adding")
    block = np.moveaxis(np.indices((1, 16, 10 * n, 33)), 0, -1)
    yield node("ScatterND", data(1, 16, 16 * n, 33), block, data(1, 16, 10 * n, 33), note="of a constant block")
    yield node("TensorScatter", data(n, 8, 128, 64), data(n, 8, 16, 64), indices(100, n), opset=24)
    yield node("OneHot", indices(256, 200 * n), 256, floats(0, 1))
    yield node("ReverseSequence", data(100, 2 * n, 256), data(2 * n, dtype=I64, within=(1, 100)))


def searching(n: int) -> Iterator[Case]:
    yield node("TopK", data(n, 50000), [50], outputs=2, note="of a vocabulary")
    yield node("TopK", data(500 * n, 64), [4], outputs=2, note="of experts")
    yield node("TopK", data(n, 20000), [1000], outputs=2, note="of proposals")
    yield node("TopK", data(n, 8192), [8192], outputs=2, note="of all")
    yield node("TopK", data(10 * n, 1000, dtype=I64, within=(0, 1e9)), [10], outputs=2)
    for note, within in (("sparse", (-50, 1)), ("dense", (-1, 1))):
        yield node("NonZero", data(50 * n, 1024, dtype=BOOL, within=within), note=note)
        yield node("Compress", data(50000 * n), data(50000 * n, dtype=BOOL, within=within), note=note)
    yield node("NonZero", data(50 * n, 1024, dtype=I64, within=(0, 2)))
    yield node("Compress<axis=0>", data(800 * n, 84), data(800 * n, dtype=BOOL), note="of rows")
    yield node("Unique", indices(1000, 5000 * n), outputs=4)
    yield node("Unique<sorted=0>", data(5000 * n), outputs=4)
    pool = [*range(1000), *(token for i in range(500) for token in (i, i * 7 % 1000))]
    counting = 'mode="TF", min_gram_length=1, max_gram_length=2, max_skip_count=0, ngram_counts=[0,1000]'
    yield node(f"TfIdfVectorizer<{counting}, ngram_indexes={[*range(1500)]}, pool_int64s={pool}>", indices(2000, 10 * n, 128))


def reductions(n: int) -> Iterator[Case]:
    for operators, dtypes in [
        ("ReduceSum ReduceMax", NUMBERS),
        ("ReduceMean ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp", [F32]),
    ]:
        for name, dtype in ((name, dtype) for name in operators.split() for dtype in dtypes):
            matrix = data(50 * n, 1024, dtype=dtype, within=(0.98, 1.02) if dtype == F32 else None)
            yield node(name, matrix, [1], note="of rows")
            yield node(name, matrix, [0], note="of columns")
    yield node("ReduceSum", data(17000 * n, 3), [1], note="of triples")
    yield node("ReduceSum", data(50 * n, 1024, within=(0, 1)), note="of all")
    yield node("ReduceMax", data(50 * n, 1024, dtype=U8), [1])
    yield node("ReduceMean", data(n, 1024, 7, 7), [2, 3], note="of images")
    for dtype in (F32, I32):
        yield node("ArgMax<axis=1>", data(n, 50000, dtype=dtype), note="of rows")
        yield node("ArgMax<axis=1>", data(n, 21, 48, 48, dtype=dtype), note="of channels")
    yield node("ArgMin<axis=1>", data(5000 * n, 10))
    for dtype in (F32, I64):
        yield node("CumSum", data(50 * n, 1024, dtype=dtype), 1, note="along rows")
        yield node("CumSum", data(50 * n, 1024, dtype=dtype), 0, note="down columns")
    yield node("CumProd", data(50 * n, 1024, within=(0.98, 1.02)), 1, opset=26)


def products(n: int) -> Iterator[Case]:
    for dtype in NUMBERS:
        yield node("MatMul", data(25 * n, 256, dtype=dtype), data(256, 256, dtype=dtype))
    yield node("MatMul", data(1000 * n, 4, 4), data(1000 * n, 4, 4), note="of small matrices")
    yield node("Gemm<transB=1>", data(12 * n, 512), weights(512, 512), weights(512))
    yield node('Einsum<equation="bhid,bhjd->bhij">', *[data(n, 4, 64, 64)] * 2)
    yield node("Det", data(1000 * n, 3, 3))
    yield node("Det", data(n, 32, 32), note="of large matrices")
    yield node("com.microsoft.FusedMatMul<transB=1, alpha=0.5>", *[data(4 * n, 64, 64)] * 2)
    yield node('com.microsoft.FusedGemm<activation="Relu">', data(12 * n, 512), weights(512, 512), weights(512))


def windows(n: int) -> Iterator[Case]:
    image = data(n, 32, 40, 40)
    yield node("Conv<pads=[1,1,1,1]>", image, weights(32, 32, 3, 3))
    yield node("Conv<pads=[1,1,1,1], group=32>", image, weights(32, 1, 3, 3), note="depthwise")
    yield node('com.microsoft.FusedConv<activation="Relu">', image, weights(32, 32, 1, 1))
    yield node("ConvTranspose<strides=[2,2]>", data(n, 32, 20, 20), weights(32, 32, 4, 4))
    yield node("DeformConv<pads=[1,1,1,1]>", data(n, 32, 16, 16), weights(32, 32, 3, 3), data(n, 18, 16, 16), opset=22)
    window = "<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>"
    yield from (node(name + window, image) for name in ("AveragePool", "LpPool", "MaxPool"))
    yield node("MaxPool" + window, image, outputs=2, note="with indices")
    yield node("MaxPool" + window, data(n, 32, 40, 40, dtype=U8))
    yield node("MaxPool<kernel_shape=[5], strides=[1]>", data(n, 1, 50000), note="of one channel")
    yield from (node(name, image) for name in ("GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"))
    yield node("MaxUnpool<kernel_shape=[2,2], strides=[2,2]>", data(n, 32, 20, 20), indices(51200 * n, n, 32, 20, 20))
    yield node("Col2Im", data(n, 8 * 9, 30 * 30), [32, 32], [3, 3])


def norms(n: int) -> Iterator[Case]:
    image, rows, scale = data(n, 64, 28, 28), data(n, 64, 768), weights(768)
    channel = weights(64, within=(0.5, 1))
    for name in ("Softmax", "LogSoftmax", "Hardmax", "LpNormalization"):
        yield node(name, rows)
    yield node("Softmax<axis=1>", image, note="of channels")
    yield node("Softmax", data(25000 * n, 2), note="of pairs")
    yield node("Softmax", data(n, 64, 768, dtype=F64))
    yield node("BatchNormalization", image, *[channel] * 4)
    yield node("InstanceNormalization", image, channel, channel)
    yield node("GroupNormalization<num_groups=8>", image, channel, channel)
    yield node("LayerNormalization", rows, scale, scale)
    yield node("RMSNormalization", rows, scale, opset=23)
    yield node("SimplifiedLayerNormalization", rows, scale)
    yield node("com.microsoft.SkipLayerNormalization", rows, rows, scale, scale)
    yield node("com.microsoft.SkipSimplifiedLayerNormalization", rows, rows, scale)
    yield node("MeanVarianceNormalization", image)
    yield node("LRN<size=5>", image)
    for name in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"):
        yield node(name, data(50 * n, 1000), indices(1000, 50 * n))
    tokens, tables = indices(512, n, 64, dtype=I32), [weights(512, 768), weights(64, 768), None, scale, scale]
    yield node("com.microsoft.EmbedLayerNormalization", tokens, None, *tables)


def sequences(n: int) -> Iterator[Case]:
    heads, tokens = data(n, 4, 64, 64), data(n, 64, 256)
    yield node("Attention<is_causal=1>", heads, heads, heads, opset=23)
    yield node("ai.onnx.preview.FlexAttention", heads, heads, heads, opset=26)
    yield node("com.microsoft.MultiHeadAttention<num_heads=4>", tokens, tokens, tokens)
    yield node("com.microsoft.Attention<num_heads=4>", tokens, weights(256, 768), weights(768))
    lengths = (replace(indices(1, n, dtype=I32), low=63, high=64), np.int32(64))
    shared = data(n, 64, 128)
    grouped = "com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>"
    yield node(grouped, tokens, shared, shared, None, None, *lengths, outputs=3)
    table, positions = weights(64, 32), indices(64, n, 64)
    yield node("RotaryEmbedding", heads, table, table, positions, opset=23)
    yield node("com.microsoft.RotaryEmbedding", heads, positions, table, table)
    for name, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
        yield node(f"{name}<hidden_size=128>", data(20 * n, 1, 64), weights(1, 128 * gates, 64), weights(1, 128 * gates, 128))
    for domain, opset in (("", 27), ("com.microsoft.", 21)):
        yield node(domain + "CausalConvWithState", data(n, 256, 128), weights(256, 1, 4), outputs=2, opset=opset)
        linear = 'LinearAttention<q_num_heads=4, kv_num_heads=4, update_rule="linear">'
        yield node(domain + linear, *[data(1, 16 * n, 256)] * 3, outputs=2, opset=opset)


def experts(n: int) -> Iterator[Case]:
    tokens, scores = data(2 * n, 256), data(2 * n, 8)
    layer = 'MoE<k=2, activation_type="silu">'
    yield node("com.microsoft." + layer, tokens, scores, weights(8, 512, 256), None, weights(8, 256, 512))
    layer = 'QMoE<k=2, activation_type="swiglu", swiglu_fusion=1, expert_weight_bits=4>'
    first, second = [weights(8, 1024, 128, dtype=U8), weights(8, 1024)], [weights(8, 256, 256, dtype=U8), weights(8, 256)]
    yield unchecked(node("com.microsoft." + layer, tokens, scores, *first, None, *second))


def control(n: int) -> Iterator[Case]:
    matrix = data(20 * n, 1024)
    arms = "then_branch = a () => (float[] p) { p = Neg(x) }, else_branch = b () => (float[] q) { q = Abs(x) }"
    yield graph("If", f"y = If(c) <{arms.replace('[]', '[?,?]')}>", c=data(dtype=BOOL), x=matrix)
    body = """b (int64 i, bool c, float[1024] a) => (bool c2, float[1024] a2, float[1024] row) {
        c2 = Less(i, last)  a2 = Tanh(a)  row = Identity(a2) }"""
    yield graph("Loop", f"z, y = Loop(most, go, x) <body = {body}>", most=10**6, go=True, last=50 * n, x=data(1024))
    body = "b (float[1024] a, float[1024] r) => (float[1024] s, float[1024] t) { s = Add(a, r)  t = Tanh(s) }"
    yield graph("Scan", f"z, y = Scan(first, x) <num_scan_inputs = 1, body = {body}>", first=data(1024), x=matrix)
    lists = """e = SequenceEmpty()  s = SequenceInsert(e, x)  t = SequenceConstruct(x, x)  u = SequenceErase(t)
        n = SequenceLength(u)  last = Sub(n, one)  a = SequenceAt(s, last)  y = Neg(a)"""
    yield graph("Sequence", lists, x=matrix, one=1)
    body = "b (float[?,?] a) => (float[?,?] r) { r = Neg(a) }"
    mapped = f"s = SplitToSequence<axis=1>(x, size)  t = SequenceMap(s) <body = {body}>  y = ConcatFromSequence<axis=1>(t)"
    yield graph("SequenceMap", mapped, x=matrix, size=128)
    optional = "o = Optional(x)  h = OptionalHasElement(o)  g = OptionalGetElement(o)  y = Where(h, g, x)"
    yield graph("Optional", optional, x=matrix)


def sampling(n: int) -> Iterator[Case]:
    for note, image in (("features", data(n, 32, 24, 24)), ("pixels", data(n, 3, 80, 80))):
        for mode in ("nearest", "linear", "cubic"):
            yield node(f'Resize<mode="{mode}">', image, None, floats(1, 1, 2, 2), note=f"{mode} {note}")
            grid = data(n, *image.shape[2:], 2, within=(-1.1, 1.1))
            yield node(f'GridSample<mode="{mode}">', image, grid, note=f"{mode} {note}")
    yield node('Resize<mode="linear", antialias=1>', data(n, 3, 160, 160), None, None, [n, 3, 56, 56], note="antialiased")
    yield node('Resize<mode="nearest">', data(n, 3, 160, 160, dtype=U8), None, floats(1, 1, 2, 2))
    yield node("Upsample", data(n, 32, 24, 24), floats(1, 1, 2, 2), opset=9)
    yield node("AffineGrid", data(n, 2, 3), [n, 3, 128, 128])


def detection(n: int) -> Iterator[Case]:
    def boxes(*shape: int, side: int) -> Data:
        return replace(data(*shape, within=(0, side)), ascending=True)

    def suppression(note: str, count: int, classes: int, keep: int, threshold: float) -> Case:
        limits = ([keep], floats(0.5), floats(threshold))
        scores = data(1, classes, count, within=(0, 1))
        return node("NonMaxSuppression", boxes(1, count, 4, side=600), scores, *limits, note=note)

    yield suppression("of one class", 2500 * n, 1, 300, 0)
    yield suppression("of many classes", 840 * n, 80, 100, 0.99)
    yield suppression("with no limit", 1000, n, 2**62, 0)
    features, regions, images = data(1, 64, 64, 64), boxes(10 * n, 4, side=64), indices(1, 10 * n)
    cells = "output_height=7, output_width=7"
    yield node(f"RoiAlign<{cells}, sampling_ratio=2>", features, regions, images)
    yield node(f"RoiAlign<{cells}>", features, regions, images, note="adaptive")
    yield node(f'RoiAlign<{cells}, sampling_ratio=2, mode="max">', features, regions, images, note="max")
    pooling = "r = Concat<axis=1>(image, box)  y = MaxRoiPool<pooled_shape=[7,7]>(x, r)"
    yield graph("MaxRoiPool", pooling, x=features, image=data(10 * n, 1, within=(0, 0)), box=regions)


def signals(n: int) -> Iterator[Case]:
    for length in (1024, 400, 1009):
        yield node("DFT", data(4 * n, length, 2), note=f"of {length}")
    # At this length, ONNX Runtime's own result is out by a few parts in a thousand.
    yield unchecked(node("DFT<onesided=1>", data(1, 4096 * n, 1), note="of a long signal"))
    yield node("DFT<inverse=1>", data(4 * n, 512, 2, dtype=F64), note="inverse")
    yield node("STFT", data(1, 4800 * n, 1), 256, weights(1024), note="of 1024")
    yield node("STFT", data(1, 1600 * n, 1), 160, weights(400), note="of 400")
    for name in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        yield graph(name, f"n = Size(x)  w = {name}(n)  y = Mul(x, w)", x=data(1000 * n))
    mel = "w = MelWeightMatrix(bands, length, rate, low, high)  y = MatMul(x, w)"
    yield graph("MelWeightMatrix", mel, x=data(100 * n, 201), bands=80, length=400, rate=16000, low=np.float32(0), high=np.float32(8000))


def random_numbers(n: int) -> Iterator[Case]:
    matrix = data(20 * n, 1024, within=(0, 1))
    for name in ("RandomUniform", "RandomNormal"):
        yield unchecked(graph(name, f"r = {name}<shape=[{20 * n},1024]>()  y = Add(x, r)", x=matrix))
        yield unchecked(node(name + "Like", matrix))
    yield unchecked(node("Bernoulli", matrix))
    yield unchecked(node("Multinomial", data(n, 32000)))
    yield unchecked(node("Dropout", matrix, np.float32(0.1), True))


def quantised(n: int) -> Iterator[Case]:
    scale, zero = np.float32(0.05), np.uint8(128)
    code, signed, result = (scale, zero), (np.float32(0.002), np.int8(0)), (np.float32(0.25), zero)
    values, matrix, image = data(50 * n, 1024), data(50 * n, 1024, dtype=U8), data(n, 32, 40, 40, dtype=U8)
    rows, table, filters = data(12 * n, 512, dtype=U8), weights(512, 512, dtype=I8), weights(32, 32, 3, 3, dtype=I8)
    for domain in ("", "com.microsoft."):
        yield node(domain + "QuantizeLinear", values, *code)
        yield node(domain + "DequantizeLinear", matrix, *code)
    yield node("DynamicQuantizeLinear", values, outputs=3)
    yield node("MatMulInteger", rows, table, zero)
    yield node("ConvInteger", image, weights(32, 32, 3, 3, dtype=U8), zero, zero)
    yield node("com.microsoft.MatMulIntegerToFloat", rows, table, scale, scale, zero)
    # A value that lies halfway between two codes may round to either.
    yield unchecked(node("QLinearMatMul", rows, *code, table, *signed, *result))
    yield unchecked(node("QLinearConv", image, *code, filters, *signed, *result))
    tokens, embeddings = data(n, 64, 256, dtype=U8), [weights(512, 768, dtype=U8), weights(64, 768, dtype=U8), None]
    norm, scales, zeros = [weights(768, dtype=U8)] * 2, [scale, scale, None, scale, scale], [zero, zero, None, zero, zero]
    cell = [weights(1, 64, 512, dtype=I8), weights(1, 128, 512, dtype=I8), *[None] * 5, *[[value] for value in signed] * 2]
    fused: list[tuple[str, list[Data | ArrayLike | None]]] = [
        ("QGemm", [rows, *code, table, *signed, None, *result]),
        ("DynamicQuantizeMatMul", [data(12 * n, 512), table, *signed]),
        ("DynamicQuantizeLSTM<hidden_size=128>", [data(20 * n, 1, 64), *cell]),
        ("MatMulNBits<K=512, N=512, bits=4, block_size=32>", [data(n, 512), weights(512, 16, 16, dtype=U8), weights(8192)]),
        ("GatherBlockQuantized<bits=8, block_size=32>", [weights(8000, 384, dtype=U8), indices(8000, n, 128), weights(8000, 12)]),
        ("QAttention<num_heads=4>", [tokens, weights(256, 768, dtype=I8), weights(768), scale, signed[0], None, zero]),
        ("QEmbedLayerNormalization", [indices(512, n, 64, dtype=I32), None, *embeddings, *norm, None, *scales, *zeros]),
        ("QLinearAdd", [matrix, *code, matrix, *code, *result]),
        ("QLinearMul", [matrix, *code, matrix, *code, *result]),
        ("QLinearLeakyRelu", [matrix, *code, *result]),
        ("QLinearSigmoid", [matrix, *code, *result]),
        ("QLinearSoftmax<opset=13>", [matrix, *code, np.float32(1 / 256), np.uint8(0)]),
        ("QLinearConcat<axis=1>", [*result, matrix, *code, matrix, *code]),
        ("QLinearWhere", [data(50 * n, 1024, dtype=BOOL), matrix, *code, matrix, *code, *result]),
        ("QLinearAveragePool<kernel_shape=[2,2], strides=[2,2]>", [image, *code, *result]),
        ("QLinearGlobalAveragePool", [image, *code, *result]),
    ]
    yield from (unchecked(node("com.microsoft." + operator, *operands)) for operator, operands in fused)


def cases(n: int) -> Iterator[Case]:
    """Yield every case. Its name starts with that of its group."""
    for group in (
        elementwise, layout, indexing, searching, reductions, products, windows, norms, sequences, experts, control,
        sampling, detection, signals, random_numbers, quantised,
    ):
        yield from (replace(case, name=f"{group.__name__}/{case.name}") for case in group(n))
