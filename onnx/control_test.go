package onnx

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/passes"
)

func ifNode(s, then, otherwise string) []byte {
	return op(s, body("then_branch", "", "t", nodes(then)), body("else_branch", "", "e", nodes(otherwise)))
}

var (
	squeezeIfSingle = file(18, "y", input("x", "float32[n,2]"), weight("_0", "int64[1] 0"), weight("_1", "int64[1] 1"),
		nodes("n = Shape(x) end=1\n c = Equal(n, _1)"), ifNode("y = If(c)", "t = Squeeze(x, _0)", "e = Identity(x)"))

	// doubling doubles x until it reaches a limit, and lists the values that it had.
	doubling = file(18, "y, all", input("x", "float32[]"), input("limit", "float32[]"), op("c = Less(x, limit)"),
		op("y, all = Loop(, c, x)", body("body", "i, more, v", "again, w, v", nodes("w = Add(v, v)\n again = Less(w, limit)"))))

	// growing appends each step's number to x, and lists the sums so far.
	growing = file(18, "y, sums", input("x", "int64[1]"), input("n", "int64[]"), weight("yes", "bool[] 1"), weight("_0", "int64[1] 0"),
		op("y, sums = Loop(n, yes, x)", body("body", "i, more, v", "more, w, sum", nodes(`
			row = Unsqueeze(i, _0)
			w = Concat(v, row) axis=0
			sum = ReduceSum(w) keepdims=0`))))
)

func TestIfOnDataJoinsItsArms(t *testing.T) {
	m := parse(t, file(18, "y", input("c", "bool[1]"), input("x", "int8[2]"), ifNode("y = If(c)", "t = Concat(x, x) axis=0", "e = Neg(x)")))
	expect(t, m, []string{"bool[1] 1", "int8[2] 1 2"}, "int8[4] 1 2 1 2")
	module := expect(t, m, []string{"bool[1] 0", "int8[2] 1 2"}, "int8[2] -1 -2")
	assert.Equal(t, 1, census(module)["if"])
	require.NoError(t, passes.Infer(module))
}

func TestIfOfTwoRanksIsSpecialised(t *testing.T) {
	m := parse(t, squeezeIfSingle)
	_, err := m.Import(Known{})
	require.EqualError(t, err, `m.onnx: node "y" (If): the branch that runs is not known without the shape of "x"`)
	assert.Zero(t, census(expect(t, m, []string{"float32[1,2] 3 4"}, "float32[2] 3 4"))["if"])
	expect(t, m, []string{"float32[2,2]"}, "float32[2,2]")
}

func TestAnIllTypedArmMattersOnlyIfItRuns(t *testing.T) {
	m := parse(t, file(18, "y", input("c", "bool[]"), input("x", "int8[1,2]"), ifNode("y = If(c)", "t = MatMul(x, x)", "e = Neg(x)")))
	expect(t, m, []string{"bool[] 0", "int8[1,2] 1 2"}, "int8[1,2] -1 -2")
	_, err := m.Import(Known{Values: values{"c": literal("bool[] 1")}})
	assert.ErrorContains(t, err, `node "t" (MatMul)`)
}

func TestARankThatDependsOnDataIsRefused(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "float32[1]"), op("c = IsNaN(x)"), ifNode("y = If(c)", "t = Squeeze(x)", "e = Neg(x)")))
	_, err := m.Import(Known{})
	assert.ErrorContains(t, err, `node "y" (If): the branches give (float32,) and (Tensor[(1), float32],)`)
}

func TestWhileLoop(t *testing.T) {
	m := parse(t, doubling)
	expect(t, m, []string{"float32[] 1", "float32[] 1"}, "float32[] 1", "float32[0]")
	module := expect(t, m, []string{"float32[] 1", "float32[] 20"}, "float32[] 32", "float32[5] 1 2 4 8 16")
	assert.Equal(t, 2, census(module)["fn"], "one loop doubles the stack, and another fills it")
	require.NoError(t, passes.Infer(module))
}

func TestCountedLoopWithAGrowingValue(t *testing.T) {
	m := parse(t, growing)
	expect(t, m, []string{"int64[1] 7", "int64[] -1"}, "int64[1] 7", "int64[0]")
	module := expect(t, m, []string{"int64[1] 7", "int64[] 3"}, "int64[4] 7 0 1 2", "int64[3] 7 8 10")
	assert.Equal(t, 1, census(module)["tensor.concat"], "the stack has its size from the start")
	require.NoError(t, passes.Infer(module))

	short, err := m.Import(Known{Values: values{"n": literal("int64[] 2")}})
	require.NoError(t, err)
	assert.Zero(t, census(short)["fn"])
}

func TestLoopThatChangesARankIsWrittenOut(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "int8[]"), input("n", "int64[]"), weight("_0", "int64[1] 0"),
		op("y = Loop(n, , x)", body("body", "i, more, v", "more, w", op("w = Unsqueeze(v, _0)")))))
	expect(t, m, []string{"int8[] 3", "int64[] 5"}, "int8[1,1,1,1,1] 3")
}

func TestScan(t *testing.T) {
	sums := body("body", "v, row", "w, w", op("w = Add(v, row)"))
	declared := append(input("h", "int8[1]"), input("x", "int8[1,n]")...)
	m := parse(t, file(18, "y, all", declared,
		op("y, all = Scan(h, x) num_scan_inputs=1 scan_input_axes=1 scan_input_directions=1 scan_output_axes=-1", sums)))
	expect(t, m, []string{"int8[1] 10", "int8[1,3] 1 2 3"}, "int8[1] 16", "int8[1,3] 13 15 16")
	expect(t, m, []string{"int8[1] 10", "int8[1,0]"}, "int8[1] 10", "int8[1,0]")

	const long = 67
	var totals []string
	for i := range long {
		totals = append(totals, strconv.Itoa(i+1))
	}
	expect(t, m, []string{"int8[1] 0", fmt.Sprintf("int8[1,%d]%s", long, strings.Repeat(" 1", long))},
		fmt.Sprint("int8[1] ", long), fmt.Sprintf("int8[1,%d] %s", long, strings.Join(totals, " ")))

	batched := parse(t, file(8, "y, all", declared, op("y, all = Scan(, h, x) num_scan_inputs=1", sums)))
	expect(t, batched, []string{"int8[1] 10", "int8[1,3] 1 2 3"}, "int8[1] 16", "int8[1,3] 11 13 16")
}

func TestSequences(t *testing.T) {
	m := parse(t, file(18, "joined, length, picked, stacked", input("x", "int8[n]"), input("at", "int64[]"),
		weight("two", "int64[] 2"), weight("first", "int64[] 0"), weight("yes", "bool[] 1"),
		nodes(`
			pairs = SplitToSequence(x, two)
			rest = SequenceErase(pairs, first)
			joined = ConcatFromSequence(doubled) axis=0
			length = SequenceLength(pairs)
			minus = Neg(x)
			both = SequenceConstruct(x, minus)
			picked = SequenceAt(both, at)
			none = SequenceEmpty()
			stacked = ConcatFromSequence(list) axis=0 new_axis=1`),
		op("doubled = SequenceMap(rest)", body("body", "v", "w", op("w = Add(v, v)"))),
		op("list = Loop(length, yes, none)", body("body", "i, more, s", "more, t", nodes("v = Gather(x, i)\n t = SequenceInsert(s, v, first)"))),
	))
	expect(t, m, []string{"int8[5] 1 2 3 4 5", "int64[] -1"}, "int8[3] 6 8 10", "int64[] 3", "int8[5] -1 -2 -3 -4 -5", "int8[3] 3 2 1")
}

func TestOptionals(t *testing.T) {
	m := parse(t, file(18, "has, lacks, y", input("x", "int8[]"), nodes(`
		full = Optional(x)
		empty = Optional()
		has = OptionalHasElement(full)
		lacks = OptionalHasElement(empty)
		y = OptionalGetElement(full)`)))
	expect(t, m, []string{"int8[] 4"}, "bool[] 1", "bool[] 0", "int8[] 4")
}
