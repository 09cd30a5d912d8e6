package proptest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// TestMain makes a plain run quick and repeatable. Flags on the command line override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A trial is one run of a program, with the results that the plain evaluator gives.
type trial struct {
	inputs map[string]*tensor.Tensor
	want   []*tensor.Tensor
}

func (tr trial) String() string {
	return fmt.Sprintf("inputs %v, flag %d, steps %d", tr.inputs, tr.inputs["flag"].At(0).Int(), tr.inputs["steps"].At(0).Int())
}

// check requires that got are the trial's results. Zeros of either sign are equal.
func (tr trial) check(t require.TestingT, got []*tensor.Tensor, what string) {
	require.Equal(t, fmt.Sprint(tr.want), fmt.Sprint(got), "the types of the results, with %v, %s", tr, what)
	for i, want := range tr.want {
		if !slices.Equal(elements(want), elements(got[i])) {
			require.Failf(t, "a result differs", "result %d is\n%v, and not\n%v,\nwith %v, %s", i, elements(got[i]), elements(want), tr, what)
		}
	}
}

func elements(x *tensor.Tensor) []float64 {
	all := make([]float64, x.Len())
	for i := range all {
		all[i] = x.At(i).Float()
	}
	return all
}

func load(t require.TestingT, text string) *ir.Module {
	m, err := parser.Parse("random.relay", []byte(text))
	require.NoError(t, err, text)
	require.NoError(t, passes.Infer(m), text)
	return m
}

// drawProgram returns the text of a program, and trials of it.
func drawProgram(t *rapid.T) (string, []trial) {
	text := generate(t)
	t.Log(text)
	return text, trialsOf(t, text, rapid.Uint64().Draw(t, "seed of the inputs"))
}

// trialsOf runs a program on the plain evaluator, at several shapes. The first has no extent of 0
// or 1, and the most steps.
func trialsOf(t require.TestingT, text string, seed uint64) []trial {
	m, random := load(t, text), rand.New(rand.NewPCG(seed, 0))
	trials := make([]trial, 3)
	for i := range trials {
		sizes, steps := map[string]int64{"n": 3, "m": maxExtent}, maxSteps
		if i > 0 {
			sizes["n"], sizes["m"], steps = random.Int64N(maxExtent+1), random.Int64N(maxExtent+1), random.IntN(maxSteps+1)
		}
		inputs := map[string]*tensor.Tensor{}
		for _, p := range m.Def(ir.Main).Fn.Params {
			inputs[p.Name] = randomTensor(t, random, p, sizes)
		}
		inputs["flag"].Set(0, tensor.IntScalar(tensor.Bool, int64(i%2)))
		inputs["steps"].Set(0, tensor.IntScalar(tensor.Int32, int64(steps)))
		want, err := interp.Run(m, inputs)
		require.NoError(t, err)
		trials[i] = trial{inputs, want}
	}
	return trials
}

func randomTensor(t require.TestingT, random *rand.Rand, like *ir.Value, sizes map[string]int64) *tensor.Tensor {
	shape := make([]int, like.Rank())
	for axis, d := range like.Shape() {
		n, err := d.Eval(func(name string) (int64, bool) { return sizes[name], true })
		require.NoError(t, err)
		shape[axis] = int(n)
	}
	x, err := tensor.Zeros(like.DType(), shape...)
	require.NoError(t, err)
	for i := range x.Len() {
		x.Set(i, tensor.IntScalar(like.DType(), random.Int64N(2*inputMagnitude+1)-inputMagnitude))
	}
	return x
}

// After each pass, the module prints as text that parses back to the same module, is well typed
// and verifies. Until memory is explicit, the plain evaluator gives the same results for it.
func TestEveryStage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, trials := drawProgram(t)
		m, explicit := load(t, text), false
		for _, pass := range passes.Pipeline() {
			require.NoError(t, pass.Run(m, passes.Config{}), "%s, of\n%s", pass.Name, text)
			before := text
			if text = m.String(); text == before {
				continue
			}
			stage := "after " + pass.Name + ":\n" + text
			again, err := parser.Parse("random.relay", []byte(text))
			require.NoError(t, err, stage)
			require.Equal(t, text, again.String(), "after "+pass.Name)
			require.NoError(t, passes.Run(again, passes.Config{}), stage)

			if explicit = explicit || pass.Name == "manifest-alloc"; !explicit {
				for i, tr := range trials[:2] {
					got, err := interp.Run([]*ir.Module{m, again}[i], tr.inputs)
					require.NoError(t, err, "with %v, %s", tr, stage)
					tr.check(t, got, stage)
				}
			}
		}
	})
}
