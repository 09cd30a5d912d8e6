package planning

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/packing"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/liveness"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A Report is the memory that the lowered @main allocates, at some dimensions. Its storages are
// laid end to end, as if they were one arena.
type Report struct {
	ArenaBytes      int64
	LowerBoundBytes int64  // The most bytes that are live at once.
	ArenaFormula    string // ArenaBytes as a formula of the symbols, which holds near these dimensions. It may be "".
	// ResultBytes is the size of the results that go straight to the caller's buffers.
	ResultBytes int64
	// Exact is false if a run may allocate more: at sizes that depend on data and are not planned at a bound, or inside calls.
	Exact   bool
	Buffers []Buffer
}

// A Buffer is a tensor in a [Report], with those that take over its bytes in place.
type Buffer struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Source string `json:"source"`
	Lower  int    `json:"lower"`
	Upper  int    `json:"upper"` // The first step at which it is dead.
	Size   int64  `json:"size"`  // With its padding.
	Offset int64  `json:"offset"`

	bytes types.Dim
}

// Measure reports on a lowered module, given the symbols of the parameters of @main and "threads".
func Measure(m *ir.Module, symbols map[string]int64) (*Report, error) {
	main := m.Def(ir.Main).Fn
	r := &measurer{Report: Report{Exact: true}, symbols: maps.Clone(symbols), bounds: map[string]int64{}, bases: map[*ir.Value]int64{}}
	var err error
	if r.states, err = states.Of(m.Def(ir.Main)); err != nil {
		return nil, err
	}
	once := match.OnceDefs(m)
	for v := range main.Body.Walk() {
		if _, calls := v.Expr.(ir.Call); calls && !match.IsWeight(v, once) {
			r.Exact = false
		}
	}
	if err := r.block(main.Body, true); err != nil {
		return nil, err
	}
	t := liveness.Analyse(main)
	for _, l := range t.Intervals {
		r.add(l, t.Steps)
	}
	for leaf := range main.Body.Result.Leaves() { // One whose size depends on data is copied to the caller.
		if l := t.Of[leaf]; l != nil && l.DependsOnData && r.Exact {
			bytes, _ := r.atBounds(leaf.Type.(types.Tensor).Bytes())
			r.ResultBytes += bytes
		}
	}
	r.mergeInPlace()
	r.ArenaFormula = arenaFormula(&r.Report, symbols)
	return &r.Report, nil
}

type measurer struct {
	Report
	symbols map[string]int64
	bounds  map[string]int64 // Those of the symbols that come from data, where they have any.
	states  []states.State
	bases   map[*ir.Value]int64 // Where each storage whose size is known begins.
}

func (r *measurer) symbol(name string) (int64, bool) {
	n, ok := r.symbols[name]
	return n, ok
}

// eval returns the value of d, unless it depends on data.
func (r *measurer) eval(d types.Dim) (n int64, known bool, err error) {
	for name := range d.Symbols() {
		if _, ok := r.symbols[name]; !ok {
			return 0, false, nil
		}
	}
	n, err = d.Eval(r.symbol)
	return n, true, err
}

// atBounds returns the value of d, with each symbol that comes from data at its bound, if each has one.
func (r *measurer) atBounds(d types.Dim) (n int64, known bool) {
	n, err := d.Eval(func(name string) (int64, bool) {
		if n, ok := r.symbols[name]; ok {
			return n, true
		}
		n, ok := r.bounds[name]
		return n, ok
	})
	return n, err == nil
}

// noteBound records that a dimension is at most another, if it is a symbol that has no value or bound yet.
func (r *measurer) noteBound(d, bound types.Dim) {
	name, isSymbol := d.Symbol()
	if _, known := r.atBounds(d); known || !isSymbol {
		return
	}
	if n, known := r.atBounds(bound); known {
		r.bounds[name] = n
	}
}

// block sizes the storages of a block. Checks are made only in one that is certain to run.
func (r *measurer) block(block *ir.Block, certain bool) error {
	for _, v := range block.Bindings {
		if err := r.binding(v, certain); err != nil {
			return &ir.Error{Span: v.Span, Err: err}
		}
		if _, loops := v.Expr.(*ir.Loop); loops || match.IsBranch(v) {
			for _, arm := range v.Blocks() {
				if err := r.block(arm, false); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *measurer) binding(v *ir.Value, certain bool) error {
	if c, ok := ir.ShapeCheck.Match(v); ok && c.Test == ir.AtMost {
		r.noteBound(c.Left, c.Right)
	}
	if c, ok := ir.ShapeCheck.Match(v); ok && certain {
		left, leftKnown, _ := r.eval(c.Left)
		right, rightKnown, _ := r.eval(c.Right)
		c.Left, c.Right = types.Int(left), types.Int(right)
		if holds, _ := c.Decide(); leftKnown && rightKnown && !holds {
			return c.Violation()
		}
	}
	if a, ok := ir.ShapeLet.Match(v); ok {
		n, known, err := r.eval(a.Dim)
		if name, _ := a.Name.Symbol(); known {
			r.symbols[name] = n
		}
		r.noteBound(a.Name, a.Dim)
		return err
	}
	var size types.Dim
	total := &r.ArenaBytes
	switch {
	case memory.AllocStorage.Is(v):
		size = dialect.PaddedSize(memory.DimOf(v.Args[0]))
	case memory.Result.Is(v) && !r.feedsState(v):
		total = &r.ResultBytes
		size = v.Type.(types.Tensor).Bytes()
	default:
		return nil
	}
	n, known, err := r.eval(size)
	r.Exact = r.Exact && known
	if known {
		r.bases[v] = *total
	}
	*total += n
	if *total < 0 {
		return types.ErrOverflow
	}
	return err
}

// feedsState reports whether a memory.result is the spare place of a state.
func (r *measurer) feedsState(result *ir.Value) bool {
	return slices.ContainsFunc(r.states, func(s states.State) bool { return memory.DimOf(result.Args[0]).Is(int64(s.Result)) })
}

// add reports a tensor as a buffer, unless nothing uses it or its storage depends on data.
func (r *measurer) add(l *liveness.Interval, steps int) {
	t := l.Tensor.Type.(types.Tensor)
	base, placed := r.bases[l.Tensor.Args[0]]
	offset, hasOffset, _ := r.eval(memory.DimOf(l.Tensor.Args[1]))
	size, hasSize := r.atBounds(t.Bytes())
	if !placed || !hasOffset || !hasSize || l.Upper == 0 {
		return
	}
	if offset%dialect.Alignment == 0 {
		size = (size + dialect.Alignment - 1) / dialect.Alignment * dialect.Alignment
	}
	if l.Escapes {
		l.Upper = max(steps, l.Upper)
	}
	concrete := types.MapDims(t, func(d types.Dim) types.Dim {
		n, _ := r.atBounds(d)
		return types.Int(n)
	})
	r.Buffers = append(r.Buffers, Buffer{
		Name: l.Tensor.Name, Type: concrete.String(), Source: cmp.Or(l.Tensor.Span.Node, l.Tensor.Span.String()),
		Lower: l.Lower, Upper: l.Upper, Size: size, Offset: base + offset, bytes: t.Bytes(),
	})
}

// mergeInPlace makes one buffer of two that have the same bytes at the same step.
func (r *measurer) mergeInPlace() {
	slices.SortStableFunc(r.Buffers, func(a, b Buffer) int { return cmp.Compare(a.Lower, b.Lower) })
	var merged []Buffer
	var plain []packing.Buffer
	latest := map[[2]int64]int{}
	for _, b := range r.Buffers {
		bytes := [2]int64{b.Offset, b.Size}
		if i, ok := latest[bytes]; ok && b.Size > 0 && b.Lower < merged[i].Upper {
			merged[i].Upper = max(merged[i].Upper, b.Upper)
			continue
		}
		b.ID = len(merged)
		latest[bytes] = b.ID
		merged = append(merged, b)
	}
	for _, b := range merged {
		plain = append(plain, packing.Buffer{Lower: b.Lower, Upper: b.Upper, Size: b.Size})
	}
	r.Buffers = merged
	r.LowerBoundBytes = packing.Load(plain)
}
