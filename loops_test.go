package tenon_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

// A loopWriter writes random loops over square matrices, whose steps move, swap and overwrite them.
type loopWriter struct {
	*rand.Rand
	strings.Builder
	names int
}

const square = "Tensor[(3, 3), float32]"

func (w *loopWriter) fresh() string {
	w.names++
	return fmt.Sprintf("%%v%d", w.names)
}

func (w *loopWriter) pick(scope []string) string {
	return scope[len(scope)-1-w.IntN(min(len(scope), 6))]
}

// bindings writes a few, and returns the scope with them in it.
func (w *loopWriter) bindings(scope []string, depth int) []string {
	forms := []string{
		"tanh(A)", "tanh(A + B)", "A * B", "transpose(A)", "tanh(nn.dense(A, B))", "reverse(A, axis=0)", "sin(transpose(A) + A)",
		"reshape(cos(reshape(A, newshape=[9])), newshape=[3, 3])",
		"strided_slice(concatenate((A, B), axis=0), begin=[2], end=[5])",
		`kernel.scatter(A, reshape(1i64, newshape=[1, 1]), strided_slice(B, begin=[0], end=[1]), op="replace")`,
	}
	for range w.IntN(5) {
		if depth > 0 && w.IntN(4) == 0 {
			scope = w.loop(scope, depth-1)
			continue
		}
		form := strings.NewReplacer("A", w.pick(scope), "B", w.pick(scope)).Replace(forms[w.IntN(len(forms))])
		scope = append(scope, w.fresh())
		fmt.Fprintf(w, "let %s = %s;\n", scope[len(scope)-1], form)
	}
	return scope
}

// loop writes a loop that carries two matrices, and returns the scope with its results in it.
func (w *loopWriter) loop(scope []string, depth int) []string {
	self, i := w.fresh(), w.fresh()
	a, b := w.fresh(), w.fresh()
	fmt.Fprintf(w, "let %s = fn (%s: int32, %s: %s, %s: %[4]s) -> (%[4]s, %[4]s) {\n", self, i, a, square, b)
	inner := slices.Concat(scope, []string{a, b})
	step := func() {
		inner := w.bindings(inner, depth)
		fmt.Fprintf(w, "%s(%s + 1, %s, %s)\n", self, i, w.pick(inner), w.pick(inner))
	}
	exit := func() { fmt.Fprintf(w, "(%s, %s)\n", w.pick(inner[len(inner)-2:]), w.pick(inner[len(inner)-3:])) }
	test, then, otherwise := "<", step, exit
	if w.IntN(2) == 0 {
		test = ">="
		then, otherwise = exit, step
	}
	fmt.Fprintf(w, "if (%s %s %%n) {\n", i, test)
	then()
	w.WriteString("} else {\n")
	otherwise()
	result := w.fresh()
	fmt.Fprintf(w, "}};\nlet %s = %s(0, %s, %s);\n", result, self, w.pick(scope), w.pick(scope))
	return append(scope, result+".0", result+".1")
}

func TestRandomLoopsArePlannedExactlyAndComputeTheSame(t *testing.T) {
	for seed := range 25 {
		w := &loopWriter{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		fmt.Fprintf(w, "def @main(%%n: int32, %%x: %s) {\n", square)
		scope := w.bindings(w.loop(w.bindings([]string{"%x"}, 0), 1), 0)
		fmt.Fprintf(w, "concatenate((%s, %s, %s))\n}", w.pick(scope), scope[len(scope)-1], scope[len(scope)-2])
		source := w.String()
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(source)
			need, err := load(t, source).Memory(nil)
			require.NoError(t, err)
			assert.True(t, need.Exact)
			program := load(t, source, tenon.WithPoison(), tenon.WithArenaLimit(need.ArenaBytes))
			for _, n := range []int32{0, 1, 3} {
				inputs := tenon.Values{"n": scalar(n), "x": wave(t, 3, 3)}
				results, err := program.Run(t.Context(), inputs)
				require.NoError(t, err)
				assertClose(t, evaluate(t, source, inputs), results["output0"])
			}
		})
	}
}

func TestScansAndRecurrentLayersHaveExactPlans(t *testing.T) {
	layer := func(attributes string) []byte {
		return ox.File(22, "y", ox.Input("x", "float32[n,1,1]"), ox.Weight("w", "float32[1,1,1] 1"), ox.Op("y = RNN(x, w, w) "+attributes))
	}
	sums := ox.File(18, "y", ox.Input("x", "float32[n,1,1]"), ox.Weight("h", "float32[1,1] 0"),
		ox.Op("last, y = Scan(h, x) num_scan_inputs=1", ox.Body("body", "v, row", "w, w", ox.Op("w = Add(v, row)"))))
	for _, c := range []struct {
		model []byte
		want  string
	}{
		{sums, "float32[5,1,1] 1 3 6 10 15"},
		{layer("activations=Relu"), "float32[5,1,1,1] 1 3 6 10 15"},
		{layer("activations=LeakyRelu"), "float32[5,1,1,1] 1 3 6 10 15"},
	} {
		need, err := loadONNX(t, c.model).Memory(tenon.Dims{"n": 5})
		require.NoError(t, err)
		assert.True(t, need.Exact)
		// The fussy device has only the baseline's families, and so no kernel for a recurrent layer.
		for _, option := range []tenon.Option{tenon.WithArenaLimit(need.ArenaBytes), tenon.WithDevice("fussy")} {
			program := loadONNX(t, c.model, option)
			assertGives(t, c.want)(program.Run(t.Context(), literals(program, "float32[5,1,1] 1 2 3 4 5")))
		}
	}
}

func TestAConditionalLoopStacksAnyNumberOfRows(t *testing.T) {
	counting := func(row string) []byte {
		return ox.File(18, "y", ox.Input("limit", "int64[]"), ox.Input("last", "int64[]"), ox.Weight("yes", "bool[] 1"), ox.Weight("_0", "int64[1] 0"),
			ox.Op("y = Loop(limit, yes)", ox.Body("body", "i, more", "again, row", ox.Nodes("again = Less(i, last)\n"+row))))
	}
	fixed := counting("row = Unsqueeze(i, _0)")
	sizedByData := counting("one = Equal(i, i)\n mask = Unsqueeze(one, _0)\n u = Unsqueeze(i, _0)\n row = Compress(u, mask)")
	for _, model := range [][]byte{fixed, sizedByData} {
		program := loadONNX(t, model)
		for _, rows := range []int{1, 8, 9, 100} {
			numbers := make([]string, rows)
			for i := range numbers {
				numbers[i] = fmt.Sprint(i)
			}
			want := fmt.Sprintf("int64[%d,1] %s", rows, strings.Join(numbers, " "))
			byCondition := literals(program, "int64[] 9223372036854775807", fmt.Sprint("int64[] ", rows-1))
			byLimit := literals(program, fmt.Sprint("int64[] ", rows), "int64[] 1000")
			assertGives(t, want)(program.Run(t.Context(), byCondition))
			assertGives(t, want)(program.Run(t.Context(), byLimit))
		}
	}
}

func TestAnEndlessLoopWithNoKernelsCanBeCancelled(t *testing.T) {
	program := load(t, `def @main(%c: bool) {
  let %loop = fn (%more: bool) -> bool { if (%more) { %loop(%more) } else { %more } };
  %loop(%c)
}`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := program.Run(ctx, literals(program, "bool[] 1"))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
