package verify

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A signature is a step that compares the shapes that a kernel is given with those of its type.
// There is one only if they are not written alike.
type signature struct {
	invoke *ir.Value
	local  bool // Whether the kernel's type can mention the symbols in scope.
	pairs  []shapePair
}

type shapePair struct{ want, got types.Tensor }

// signatureOf returns the step for a canonical vm.invoke, or nil if it needs none.
func signatureOf(invoke *ir.Value, local bool) *signature {
	fn := invoke.Args[0].Type.(types.Function)
	var wantBuffer, gotBuffer [8]types.Tensor
	want := appendTensors(appendTensors(wantBuffer[:0], fn.Params...), fn.Result)
	got := gotBuffer[:0]
	for _, tuple := range invoke.Args[1:3] {
		for _, v := range tuple.Args {
			got = appendTensors(got, v.Type)
		}
	}
	if slices.EqualFunc(want, got, func(a, b types.Tensor) bool { return slices.Equal(a.Shape, b.Shape) }) {
		return nil
	}
	s := &signature{invoke: invoke, local: local}
	for i := range want {
		s.pairs = append(s.pairs, shapePair{want[i], got[i]})
	}
	return s
}

func appendTensors(tensors []types.Tensor, list ...types.Type) []types.Tensor {
	for _, t := range list {
		switch t := t.(type) {
		case types.Tensor:
			tensors = append(tensors, t)
		case types.Tuple:
			tensors = appendTensors(tensors, t...)
		}
	}
	return tensors
}

func (s *signature) replay(r *replay) error {
	if r.sampling { // The kernel's own symbols would seem to be in scope.
		r.skipped = true
		return nil
	}
	own := s.ownSymbols(r)
	for _, pair := range s.pairs {
		for axis, d := range pair.want.Shape {
			if d == types.Any {
				continue
			}
			want, wantKnown, _ := r.eval(d.Subst(func(symbol string) (types.Dim, bool) {
				d, ok := own[symbol]
				return d, ok
			}))
			got, gotKnown, _ := r.eval(pair.got.Shape[axis])
			if wantKnown && gotKnown && want != got {
				return s.invoke.Span.Errorf("vm.invoke: %w: the kernel's %v has extent %d along axis %d, but the %v that it is given has %d",
					ir.ErrShape, pair.want, want, axis, pair.got, got)
			}
		}
	}
	return nil
}

// ownSymbols returns the extent that defines each symbol of the kernel's own. A symbol from the enclosing
// scope is treated as one of those for as long as it has no value.
func (s *signature) ownSymbols(r *replay) map[string]types.Dim {
	own := map[string]types.Dim{}
	for _, pair := range s.pairs {
		for axis, d := range pair.want.Shape {
			symbol, bare := d.Symbol()
			if _, defined := own[symbol]; !bare || defined {
				continue
			}
			if !s.local || !r.knows(d) {
				own[symbol] = pair.got.Shape[axis]
			}
		}
	}
	return own
}
