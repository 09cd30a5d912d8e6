package proptest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// compile loads a program, and also returns its lowered text.
func compile(text string, options ...tenon.Option) (p *tenon.Program, lowered string, err error) {
	record := passes.Pass{Name: "record", Run: func(m *ir.Module, _ passes.Config) error {
		lowered = m.String()
		return nil
	}}
	options = append(options, tenon.WithThreads(1), tenon.WithPasses(append(passes.Pipeline(), record)))
	p, err = tenon.LoadBytes("random.relay", []byte(text), options...)
	return p, lowered, err
}

func (tr trial) run(p *tenon.Program) ([]*tensor.Tensor, error) {
	outputs, err := p.Run(context.Background(), tr.inputs)
	results := make([]*tensor.Tensor, len(outputs))
	for i := range results {
		results[i] = outputs[fmt.Sprint("output", i)]
	}
	return results, err
}

// compare requires that the optimised, planned program gives what the plain evaluator does, at
// several shapes in one arena. So must its compiled file, and its lowered text, with dead memory poisoned.
func compare(t require.TestingT, text string, trials []trial) {
	direct, lowered, err := compile(text)
	require.NoError(t, err, lowered)
	defer direct.Close()
	reread, _, err := compile(lowered, tenon.WithPoison())
	require.NoError(t, err, lowered)
	defer reread.Close()
	folder, err := os.MkdirTemp("", "proptest")
	require.NoError(t, err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "random.tenon")
	require.NoError(t, direct.Save(context.Background(), path), lowered)
	saved, err := tenon.Load(path)
	require.NoError(t, err, lowered)
	defer saved.Close()
	for _, p := range []*tenon.Program{direct, reread, saved} {
		for _, tr := range trials {
			got, err := tr.run(p)
			require.NoError(t, err, "with %v, of\n%s", tr, lowered)
			tr.check(t, got, "of\n"+lowered)
		}
	}
}

func TestCompiledEqualsPlain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, trials := drawProgram(t)
		compare(t, text, trials)
	})
}

// A program that is tiled as far as it can be gives the same results. Its limit may stop only a run
// whose sizes are not all known beforehand.
func TestTiledEqualsPlain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, trials := drawProgram(t)
		tight, _, err := compile(text, tenon.WithArenaLimit(1))
		require.NoError(t, err)
		defer tight.Close()
		tr := rapid.SampledFrom(trials).Draw(t, "trial")
		_, err = tight.MemoryFor(tr.inputs)
		refusal, refused := errors.AsType[*tenon.LimitError](err)
		if !refused {
			require.NoError(t, err)
			return
		}
		p, _, err := compile(text, tenon.WithArenaLimit(refusal.Least), tenon.WithPoison())
		require.NoError(t, err)
		defer p.Close()
		memory, err := p.MemoryFor(tr.inputs)
		require.NoError(t, err)
		if got, err := tr.run(p); memory.Exact || !errors.Is(err, tenon.ErrOutOfMemory) {
			require.NoError(t, err, "with %v", tr)
			tr.check(t, got, "within its least arena")
		}
	})
}

func TestFindings(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/findings.txtar")
	require.NoError(t, err)
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) { compare(t, string(file.Data), trialsOf(t, string(file.Data), 1)) })
	}
}

// When a valid plan is damaged, it is refused with a place, as it loads or before the damage can
// matter, or else its results do not change.
func TestDamagedPlans(t *testing.T) {
	var refused, harmless int
	rapid.Check(t, func(t *rapid.T) {
		text, trials := drawProgram(t)
		p, lowered, err := compile(text)
		require.NoError(t, err, lowered)
		require.NoError(t, p.Close())
		for range 4 {
			m := load(t, lowered)
			what := damage(t, m)
			if what == "" {
				continue
			}
			if err := runDamaged(t, m.String(), what, trials); err != nil {
				refused++
				require.ErrorAs(t, err, new(*ir.Error), "%s, in\n%v", what, m)
			} else {
				harmless++
			}
		}
	})
	t.Logf("%d damaged plans were refused, and %d were harmless", refused, harmless)
	require.Positive(t, refused)
}

// runDamaged checks each run that succeeds, and returns the last refusal.
func runDamaged(t *rapid.T, text, what string, trials []trial) (refusal error) {
	p, _, err := compile(text, tenon.WithPoison())
	if err != nil {
		return err
	}
	defer p.Close()
	for _, tr := range trials {
		if got, err := tr.run(p); err != nil {
			refusal = err
		} else {
			tr.check(t, got, what+", in\n"+text)
		}
	}
	return refusal
}

// A place is a binding, by its position in a block.
type place struct {
	block *ir.Block
	index int
}

func (p place) value() *ir.Value { return p.block.Bindings[p.index] }

func applications(m *ir.Module, op *ir.Operator) (found []place) {
	search := func(blocks ...*ir.Block) {
		for _, block := range blocks {
			for i, v := range block.Bindings {
				if op.Is(v) {
					found = append(found, place{block, i})
				}
			}
		}
	}
	for _, def := range m.Defs {
		search(def.Fn.Body)
		for v := range def.Fn.Body.Walk() {
			search(v.Blocks()...)
		}
	}
	return found
}

// damage changes one offset, size or kill, and says how. It returns "" if m has none of the kind.
func damage(t *rapid.T, m *ir.Module) string {
	op := rapid.SampledFrom([]*ir.Operator{
		memory.AllocTensor.Operator, memory.AllocTensor.Operator, memory.AllocStorage.Operator, memory.Kill.Operator,
	}).Draw(t, "operator")
	places := applications(m, op)
	if len(places) == 0 {
		return ""
	}
	at := rapid.SampledFrom(places).Draw(t, "place")
	v := at.value()
	step := types.Int(rapid.SampledFrom([]int{4, 64, 1, 16, 256}).Draw(t, "step"))
	var operand int
	var choices []types.Dim
	switch op {
	case memory.Kill.Operator:
		return fmt.Sprintf("the kill on line %d moved by %d", v.Span.Line, moveKill(t, at))
	case memory.AllocStorage.Operator:
		size := memory.DimOf(v.Args[0])
		choices = []types.Dim{size.Sub(step), size.FloorDiv(types.Int(2))}
	default:
		operand = 1
		offset := memory.DimOf(v.Args[1])
		choices = []types.Dim{offset.Add(step), offset.Sub(step)}
		for _, other := range places { // An earlier neighbour's offset mentions only symbols in scope.
			if other.block == at.block && other.index < at.index && other.value().Args[0] == v.Args[0] {
				choices = append(choices, memory.DimOf(other.value().Args[1]))
			}
		}
	}
	v.Args[operand] = ir.NewDim(rapid.SampledFrom(choices).Draw(t, "value"))
	return fmt.Sprintf("operand %d of %s on line %d changed", operand, op.Name, v.Span.Line)
}

// moveKill moves a kill within its block, but not above the value's definition, and returns how far.
func moveKill(t *rapid.T, at place) int {
	kill := at.value()
	rest := slices.Delete(at.block.Bindings, at.index, at.index+1)
	first := max(slices.Index(rest, kill.Args[0])+1, at.index-8)
	to := rapid.IntRange(first, min(at.index+8, len(rest))).Draw(t, "position")
	at.block.Bindings = slices.Insert(rest, to, kill)
	return to - at.index
}
