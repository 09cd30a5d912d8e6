package verify

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// A namedResult is an application of memory.result.
type namedResult struct {
	*place
	path []*arm // The arms around it.
}

func (t *tracer) nameResult(v *ir.Value) (value, error) {
	if t.def == nil || t.def.Name != ir.Main && !t.def.Fn.Attrs.Flag(ir.AttrOnce) {
		return value{}, v.Span.Errorf("memory.result belongs in @main, or in a function marked %s: no other is given buffers", ir.AttrOnce)
	}
	index, _ := memory.DimOf(v.Args[0]).Const()
	for _, other := range t.results[index] {
		if !exclusive(t.path, other.path) {
			return value{}, v.Span.Errorf("result %d is already named %s%s", index, name(other.def), where(other.def.Span))
		}
	}
	p := t.define(place{kind: whole, def: v, shape: memory.ShapeOf(v.Args[1]), width: int64(v.DType().Size())})
	t.results[index] = append(t.results[index], namedResult{p, slices.Clone(t.path)})
	return value{places: []*place{p}}, nil
}

// checkResults checks that the function returns each of the caller's buffers that it names, as
// that very result. Anything else would have to be copied there, over what the buffer holds.
func (t *tracer) checkResults(result value, typ types.Type) error {
	if len(t.results) == 0 {
		return nil
	}
	leaves := appendLeaves(nil, result, typ)
	indices := slices.Sorted(maps.Keys(t.results))
	for _, index := range indices {
		for _, named := range t.results[index] {
			at := named.def.Span
			if index >= int64(len(leaves)) {
				return at.Errorf("there is no result %d: @%s has %d once they are flattened", index, t.def.Name, len(leaves))
			}
			if leaves[index].outside() || slices.ContainsFunc(leaves[index].places, named.displacedBy) {
				return at.Errorf("%s is the buffer for result %d, but @%s may return another tensor there", name(named.def), index, t.def.Name)
			}
		}
	}
	if t.def.Name == ir.Main && mentionsMain(t.module) {
		return t.results[indices[0]][0].def.Span.Errorf("memory.result cannot be used, since the program itself calls @main")
	}
	return nil
}

// displacedBy reports whether a run that names the result can return p in place of it.
func (r namedResult) displacedBy(p *place) bool {
	if exclusive(p.guard, r.path) {
		return false
	}
	for p = p.self; p.kind == view && p.offset.Is(0) && slices.Equal(p.shape, r.shape) && slices.Equal(p.strides, r.shape.Strides()); {
		p = p.parent.self
	}
	return p != r.place
}

func appendLeaves(leaves []value, v value, typ types.Type) []value {
	fields, ok := typ.(types.Tuple)
	if !ok {
		return append(leaves, v)
	}
	for i, field := range fields {
		leaves = appendLeaves(leaves, v.field(i), field)
	}
	return leaves
}

func mentionsMain(m *ir.Module) bool {
	for _, def := range m.Defs {
		for use := range def.Fn.Body.Uses() {
			if g, ok := use.Expr.(ir.Global); ok && g.Name == ir.Main {
				return true
			}
		}
	}
	return false
}
