package tenon_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

// counting returns the fields of a graph whose loop counts from x up to 3. Its body makes the
// sequence "more" from the sequence "some", the step "i" and the count "b". The last is "items".
func counting(body ...[]byte) []byte {
	return slices.Concat(
		ox.Input("x", "float32[]"), ox.Weight("one", "float32[] 1"), ox.Weight("three", "float32[] 3"), ox.Weight("half", "float32[] 1.5"),
		ox.Weight("_0", "int64[] 0"), ox.Weight("_1", "int64[] 1"), ox.Weight("last", "int64[] -1"), ox.Weight("rows", "int64[2] 2 1"),
		ox.Nodes("none = SequenceEmpty()\n go = Less(x, three)"),
		ox.Op("z, items = Loop(, go, x, none)", ox.Body("body", "i, c, a, some", "again, b, more",
			ox.Nodes("b = Add(a, one)\n again = Less(b, three)"), slices.Concat(body...))))
}

func branches(s, then, otherwise string) []byte {
	return ox.Op(s, ox.Body("then_branch", "", "t", ox.Nodes(then)), ox.Body("else_branch", "", "e", ox.Nodes(otherwise)))
}

func TestSequencesWhoseLengthDependsOnData(t *testing.T) {
	const stack = "y = ConcatFromSequence(items) axis=0 new_axis=1"
	scalars := ox.Op("more = SequenceInsert(some, b)")
	// Each item has two rows of the whole numbers below the count.
	ragged := ox.Nodes("zero = Sub(b, b)\n r = Range(zero, b, one)\n m = Expand(r, rows)\n more = SequenceInsert(some, m)")
	for name, c := range map[string]struct {
		graph []byte
		rest  string
		wants map[string]string // By the value of x.
	}{
		"append":  {counting(scalars), stack, map[string]string{"0": "float32[3] 1 2 3", "2": "float32[1] 3", "7": "float32[0]"}},
		"length":  {counting(scalars), "y = SequenceLength(items)", map[string]string{"-5000": "int64[] 5003", "7": "int64[] 0"}},
		"prepend": {counting(ox.Op("more = SequenceInsert(some, b, _0)")), stack, map[string]string{"0": "float32[3] 3 2 1"}},
		"columns": {
			counting(ox.Nodes("m = Expand(b, rows)\n more = SequenceInsert(some, m)")), "y = ConcatFromSequence(items) axis=-1",
			map[string]string{"1": "float32[2,2] 2 3 2 3"},
		},
		"append if": {
			counting(ox.Op("large = Less(half, b)"), branches("more = If(large)", "t = SequenceInsert(some, b)", "e = Identity(some)")),
			stack, map[string]string{"-1": "float32[2] 2 3"},
		},
		"read the last": {
			counting(ox.Op("later = Less(_0, i)"), branches("sum = If(later)", "p = SequenceAt(some, last)\n t = Add(p, b)", "e = Identity(b)"),
				ox.Op("more = SequenceInsert(some, sum)")),
			stack, map[string]string{"0": "float32[3] 1 3 6"},
		},
		"ragged":       {counting(ragged), "y = ConcatFromSequence(items) axis=1", map[string]string{"1": "float32[2,5] 0 1 0 1 2 0 1 0 1 2"}},
		"ragged stack": {counting(ragged), stack, map[string]string{"2": "float32[1,2,3] 0 1 2 0 1 2"}},
		"ragged item":  {counting(ragged), "y = SequenceAt(items, _1)", map[string]string{"0": "float32[2,2] 0 1 0 1"}},
		"erase": {
			counting(ragged), "rest = SequenceErase(items, _1)\n y = ConcatFromSequence(rest) axis=1",
			map[string]string{"0": "float32[2,4] 0 0 1 2 0 0 1 2"},
		},
		"map": {
			append(counting(ragged), ox.Op("sums = SequenceMap(items, one)", ox.Body("body", "v, k", "w", ox.Nodes("u = Add(v, k)\n w = ReduceSum(u) keepdims=0")))...),
			"y = ConcatFromSequence(sums) axis=0 new_axis=1", map[string]string{"0": "float32[3] 2 6 12", "7": "float32[0]"},
		},
		"branch": {
			append(counting(scalars), branches("chosen = If(go)", "t = SequenceConstruct(x, one)", "e = SequenceConstruct(three)")...),
			"y = ConcatFromSequence(chosen) axis=0 new_axis=1", map[string]string{"0": "float32[2] 0 1", "7": "float32[1] 3"},
		},
		"split": {
			counting(scalars), "r = Range(x, three, one)\n parts = SplitToSequence(r)\n y = SequenceAt(parts, last)",
			map[string]string{"0": "float32[1] 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			program, err := tenon.LoadBytes("m.onnx", ox.File(18, "y", c.graph, ox.Nodes(c.rest)), tenon.WithPoison())
			require.NoError(t, err)
			defer program.Close()
			for x, want := range c.wants {
				assertGives(t, want)(program.Run(t.Context(), literals(program, "float32[] "+x)))
			}
		})
	}
}

func TestAPositionBeyondASequenceIsAnError(t *testing.T) {
	program, err := tenon.LoadBytes("m.onnx", ox.File(18, "y", counting(ox.Op("more = SequenceInsert(some, b)")), ox.Op("y = SequenceAt(items, _1)")))
	require.NoError(t, err)
	defer program.Close()
	_, err = program.Run(t.Context(), literals(program, "float32[] 2"))
	assert.ErrorContains(t, err, "the position in a sequence is out of range")
}
