package vm

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A surveyor fills in a [track], by finding what in a binding depends on the moving symbols.
type surveyor struct {
	*track
	binding, last *binding // At the origin of the track, and at its end.

	moves   map[string]bool   // The moving symbols, and those that are defined from them.
	indices map[types.Dim]int // Of the dims.
}

func newSurveyor(t *track, b, last *binding) *surveyor {
	s := &surveyor{track: t, binding: b, last: last, moves: map[string]bool{}, indices: map[types.Dim]int{}}
	for slot, name := range b.region.symbols {
		definition := b.region.definitions[slot]
		s.moves[name] = t.moving[slot] || definition != nil && s.isMoving(*definition)
	}
	return s
}

// survey gives the binding its track, and the sizes and offsets of the track's end. It changes nothing if
// some storage or pinned tensor is larger now than it is there.
func (s *surveyor) survey() {
	items := s.binding.region.items
	for i := range items {
		now, last := s.binding.items[i], s.last.items[i]
		if s.pins(&items[i]) && now.layout.bytes > last.layout.bytes || items[i].kind == itemStorage && now.n > last.n {
			return
		}
	}
	s.binder = newBinder(s.binding.region, s.binding.key)
	for i := range items {
		s.item(i)
	}
	s.findLets()
	s.values = make([]int64, len(s.dims))
	s.binding.track = s.track
}

func (s *surveyor) item(i int) {
	it, bound, last := &s.binding.region.items[i], &s.binding.items[i], &s.last.items[i]
	moving := movingItem{index: i}
	switch it.kind {
	case itemLet:
		s.moves[it.name] = s.isMoving(it.dim)
		s.binder.symbols[it.name] = s.binder.eval(it.dim)
	case itemCheck:
		s.check(*it.check)
	case itemStorage:
		bound.n = last.n
		if !s.pinned {
			s.check(ir.Condition{Left: it.dim, Test: ir.AtMost, Right: types.Int(last.n)})
		}
	case itemValues:
		if slices.ContainsFunc(it.values, s.isMoving) {
			for _, d := range it.values {
				moving.elements = append(moving.elements, s.indexOf(d))
			}
		}
	case itemTensor:
		if s.pins(it) {
			bound.n = last.n
			moving.mostBytes = last.layout.bytes
		} else {
			s.patch(&moving, &bound.n, it.dim)
		}
		s.patchLayout(&moving, bound.layout.Layout, it.layout)
	case itemLaunch:
		for j, def := range it.launch.layouts {
			s.patchLayout(&moving, bound.launch.layouts[j], def)
		}
		if moving.patches != nil {
			bound.launch.resizer = newResizer(bound.launch, last.launch)
		}
	}
	if moving.patches != nil || moving.elements != nil {
		s.items = append(s.items, moving)
	}
}

func (s *surveyor) check(condition ir.Condition) {
	if !s.isMoving(condition.Left) && !s.isMoving(condition.Right) {
		return
	}
	c := movingCheck{condition.Test, s.indexOf(condition.Left), s.indexOf(condition.Right)}
	if !slices.Contains(s.checks, c) {
		s.checks = append(s.checks, c)
	}
}

func (s *surveyor) patchLayout(moving *movingItem, l kernel.Layout, def layoutDef) {
	strides := def.strides
	if strides == nil {
		strides = def.shape.Strides()
	}
	for axis, extent := range def.shape {
		s.patch(moving, &l.Shape[axis], extent)
		s.patch(moving, &l.Strides[axis], strides[axis])
	}
}

func (s *surveyor) patch(moving *movingItem, number *int, d types.Dim) {
	if s.isMoving(d) {
		moving.patches = append(moving.patches, patch{number, s.indexOf(d)})
	}
}

func (s *surveyor) isMoving(d types.Dim) bool {
	for name := range d.Symbols() {
		if s.moves[name] {
			return true
		}
	}
	return false
}

// indexOf adds d to the dims, unless it is there already.
func (s *surveyor) indexOf(d types.Dim) int {
	if _, ok := s.indices[d]; !ok {
		s.indices[d] = len(s.dims)
		s.dims = append(s.dims, d)
	}
	return s.indices[d]
}

// findLets keeps the lets that move. On a pinned track it keeps only those that the dims need, since most
// others give offsets.
func (s *surveyor) findLets() {
	needed := map[string]bool{}
	need := func(d types.Dim) {
		for name := range d.Symbols() {
			needed[name] = true
		}
	}
	for _, d := range s.dims {
		need(d)
	}
	position := len(s.binding.lets)
	for i := range slices.Backward(s.region.items) {
		it := &s.region.items[i]
		if it.kind != itemLet {
			continue
		}
		position--
		if s.moves[it.name] && (needed[it.name] || !s.pinned) {
			need(it.dim)
			s.lets = append(s.lets, movingLet{it, position})
		}
	}
	slices.Reverse(s.lets)
}
