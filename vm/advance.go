package vm

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The code in this file binds a region incrementally, so that a step at a length that has never been
// seen costs little more than any other, and allocates nothing.
//
// From one step of a session to the next, the lengths of its states rise, and so may other symbols, such
// as the width of a mask. These are the moving symbols, and they all move by the same distance. Once
// two bindings have shown which they are, the second gets a track, along which it then advances in place.
//
// The end of the track is the step that fills the state. The verifier checks the region there, and
// storages get the sizes that they have there, so the arena never grows along the track. Advancing
// evaluates only what mentions a moving symbol, and has the device resize the kernels that see that.
//
// If the region is the whole of @main, its tensors are pinned too: they keep the offsets of the end. With
// several regions that is unsafe, since each would place its tensors among the others' by different numbers.
// How a track is laid is in track.go.

// A track is all that changes in a binding as its moving symbols do.
type track struct {
	region *region
	origin []int64 // The key at distance 0.
	moving []bool  // By slot of the key. A symbol that has a definition follows the others, and is not marked.
	end    int64   // The greatest distance.
	pinned bool
	// current says that the binding is whole, and is that of its key. An advance that fails clears it.
	current bool

	binder *binder
	lets   []movingLet
	dims   []types.Dim // Each that is to be evaluated, once.
	values []int64     // Those of the dims.
	checks []movingCheck
	items  []movingItem
}

// A movingLet is an itemLet, with its position among the symbols that the region defines.
type movingLet struct {
	*item
	position int
}

type movingCheck struct {
	test        ir.Comparison
	left, right int // Among the dims.
}

// A movingItem is an item of which some numbers change.
type movingItem struct {
	index     int
	patches   []patch
	elements  []int // Of an itemValues, among the dims.
	mostBytes int   // Of a tensor that is pinned: what it takes at the end of the track.
}

// A patch says that a number in a binding is the value of one of the dims.
type patch struct {
	number *int
	dim    int
}

// distanceTo reports whether a key lies on the line of the track, and how far along.
func (t *track) distanceTo(key []int64) (distance int64, onLine bool) {
	if first := slices.Index(t.moving, true); first >= 0 {
		distance = key[first] - t.origin[first]
	}
	for slot, n := range key {
		want := t.origin[slot]
		if t.moving[slot] {
			want += distance
		}
		if n != want && t.region.definitions[slot] == nil {
			return 0, false
		}
	}
	return distance, true
}

// pins reports whether an item is a tensor that keeps its offset along the track.
func (t *track) pins(it *item) bool { return t.pinned && it.inStorage }

// reaches reports whether b is the binding for a key, or can advance to it.
func (b *binding) reaches(key []int64) bool {
	if b.track == nil {
		return slices.Equal(b.key, key)
	}
	distance, onLine := b.track.distanceTo(key)
	return onLine && distance <= b.track.end
}

// advance makes b the binding for a key that it reaches. If anything is amiss it reports false, and leaves
// it to a whole new binding to say what.
func (m *Machine) advance(fn *function, b *binding, key []int64) bool {
	t := b.track
	if t == nil || t.current && slices.Equal(b.key, key) {
		return true
	}
	t.current = false
	copy(b.key, key)
	if !t.evaluate(b) {
		return false
	}
	if m.program.poison && !m.verified(fn, newBinder(b.region, key)) {
		return false
	}
	for i := range t.items {
		if !m.move(b, &t.items[i]) {
			return false
		}
	}
	t.current = true
	return true
}

// evaluate finds the values of the lets and the dims at the key of b, and reports whether the checks hold.
func (t *track) evaluate(b *binding) bool {
	e := t.binder
	e.err = nil
	for slot, moves := range t.moving {
		if moves || t.region.definitions[slot] != nil {
			e.symbols[t.region.symbols[slot]] = b.key[slot]
		}
	}
	for _, let := range t.lets {
		b.lets[let.position] = e.size(let.dim, "a dimension")
		e.symbols[let.name] = b.lets[let.position]
	}
	for i, d := range t.dims {
		t.values[i] = e.eval(d)
	}
	for _, c := range t.checks {
		if holds, _ := (ir.Condition{Left: types.Int(t.values[c.left]), Test: c.test, Right: types.Int(t.values[c.right])}).Decide(); !holds {
			return false
		}
	}
	return e.err == nil
}

// move brings one item up to date with the values of the dims.
func (m *Machine) move(b *binding, moving *movingItem) bool {
	it, bound := &b.region.items[moving.index], &b.items[moving.index]
	changed := false
	for _, p := range moving.patches {
		n := int(b.track.values[p.dim])
		changed = changed || *p.number != n
		*p.number = n
	}
	switch it.kind {
	case itemLaunch:
		if changed || bound.launch.Launch == nil {
			return m.rebindLaunch(it, bound.launch) == nil
		}
	case itemValues:
		dtype := it.layout.dtype
		for i, dim := range moving.elements {
			tensor.IntScalar(dtype, b.track.values[dim]).Store(bound.data[i*dtype.Size():])
		}
	case itemTensor:
		l := bound.layout
		if len(l.Shape) > 0 && slices.Min(l.Shape) < 0 {
			return false
		}
		l.measure()
		return !b.track.pins(it) || l.bytes <= moving.mostBytes
	}
	return true
}
