package vm

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The code in this file binds a region incrementally, so that a step at a length that has never been
// seen costs little more than any other, and allocates nothing.
//
// From one step of a session to the next, the lengths of its states rise, and so may other symbols, such
// as the width of a mask. These are the moving symbols, and they all move by the same distance. Once
// two bindings differ in just that way, the second gets a track, along which it then advances in place.
//
// The end of the track is the step that fills the state. Storages get the sizes, and tensors the offsets,
// that they have there, where the verifier checks them. So the arena never changes along the track, and
// no tensor moves in it. Advancing evaluates only the checks, the extents and the strides that mention
// a moving symbol, and has the device resize the kernels that see those.

// A track is all that changes in a binding as its moving symbols do.
type track struct {
	origin []int64 // The key at distance 0.
	moving []bool  // By slot of the key.
	end    int64   // The greatest distance.
	// current says that the binding is whole, and is that of its key. An advance that fails clears it.
	current bool

	binder *binder
	lets   []int       // The items whose symbols the dims mention.
	dims   []types.Dim // Each that is to be evaluated, once.
	values []int64     // Those of the dims.
	checks []movingCheck
	items  []movingItem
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
	mostBytes int   // Of a tensor in a storage: what it takes at the end of the track.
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
		if n != want {
			return 0, false
		}
	}
	return distance, true
}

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
	if !t.evaluate(b.region, key) {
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

// evaluate finds the values of the dims at a key, and reports whether the checks hold there.
func (t *track) evaluate(r *region, key []int64) bool {
	e := t.binder
	e.err = nil
	for slot, moves := range t.moving {
		if moves {
			e.symbols[r.symbols[slot]] = key[slot]
		}
	}
	for _, i := range t.lets {
		e.symbols[r.items[i].name] = e.size(r.items[i].dim, "a dimension")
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
		return !it.inStorage || l.bytes <= moving.mostBytes
	}
	return true
}

// layTrack gives a new binding a track, if it differs from a recent one as one step does from another.
// That needs a @main that is one region, since a later region would place its tensors by other numbers.
func (m *Machine) layTrack(fn *function, b *binding) {
	if m.call.State == nil || fn != m.program.exe.main || len(fn.regions) > 1 || slices.ContainsFunc(fn.code, usesSymbols) {
		return
	}
	for _, recent := range m.bindings[b.region.id] {
		t := &track{origin: slices.Clone(b.key), moving: make([]bool, len(b.key)), current: true}
		for slot, n := range b.key {
			t.moving[slot] = n != recent.key[slot]
		}
		if _, onLine := t.distanceTo(recent.key); !onLine || !m.findEnd(t, b.region) {
			continue
		}
		if last := m.bindingAtEnd(fn, t, b.region); last != nil {
			newSurveyor(t, b, last).survey()
		}
		return
	}
}

// usesSymbols reports whether an instruction reads the symbols of its frame, of which advancing keeps only
// those of the key up to date.
func usesSymbols(in instruction) bool { return in.op == opClosure || in.op == opLet }

// findEnd sets the end of a track to where the first of the states that move with it is full. It reports
// false if none moves.
func (m *Machine) findEnd(t *track, r *region) (found bool) {
	for i, state := range m.program.exe.states {
		if !state.Grows() {
			continue
		}
		length, _ := state.Type.Shape[state.Axis].Symbol()
		slot := slices.Index(r.symbols, length)
		if slot < 0 || !t.moving[slot] {
			continue
		}
		if room := int64(m.call.State.Capacity(i)) - t.origin[slot]; !found || room < t.end {
			t.end = room
		}
		found = true
	}
	if found {
		t.end -= rowsTooMany(r, t.keyAt(t.end))
	}
	return found && t.end > 0
}

func (t *track) keyAt(distance int64) []int64 {
	key := slices.Clone(t.origin)
	for slot, moves := range t.moving {
		if moves {
			key[slot] += distance
		}
	}
	return key
}

// rowsTooMany returns by how many rows a step at a key would overfill a state that is in place.
func rowsTooMany(r *region, key []int64) (excess int64) {
	e := newBinder(r, key)
	for _, it := range r.items {
		switch {
		case it.kind == itemLet:
			e.symbols[it.name] = e.eval(it.dim)
		case it.kind == itemCheck && it.check.Reason == memory.StateFull:
			excess = max(excess, e.eval(it.check.Left)-e.eval(it.check.Right))
		}
	}
	return excess
}

// bindingAtEnd evaluates a region at the end of a track, and binds no kernel. It returns nil if the arena
// there cannot be used. The program's own checks are left out, since a run may never get that far.
func (m *Machine) bindingAtEnd(fn *function, t *track, r *region) *binding {
	b := &binding{region: r, key: t.keyAt(t.end), items: make([]boundItem, len(r.items))}
	e := newBinder(r, b.key)
	var arena int64
	for i, it := range r.items {
		if it.kind == itemLaunch && len(it.launch.Band) > 0 {
			return nil
		}
		if it.kind != itemCheck {
			e.item(b, i)
		}
		if it.kind == itemStorage {
			arena += int64(b.items[i].n)
		}
	}
	if limit := m.program.arenaLimit; e.err != nil || limit > 0 && arena > limit || !m.verified(fn, e) {
		return nil
	}
	return b
}

// verified reports whether the verifier finds no fault in fn at some symbols.
func (m *Machine) verified(fn *function, e *binder) bool {
	return m.program.check == nil || m.program.check(fn.source, e.symbol) == nil
}
