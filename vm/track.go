package vm

import (
	"slices"

	"github.com/tenon/tenon/ops/memory"
)

// The code in this file finds the line and the end of a [track]. A surveyor then finds what changes on it.

// layTrack gives a new binding a track, if it differs from a recent one as one step does from another.
func (m *Machine) layTrack(fn *function, b *binding) {
	if len(m.program.exe.states) == 0 || fn != m.program.exe.main || b.region.key != nil {
		return
	}
	pinned := len(fn.regions) == 1 && !slices.ContainsFunc(fn.code, usesSymbols)
	for _, recent := range m.bindings[b.region.id] {
		t := &track{region: b.region, pinned: pinned, origin: slices.Clone(b.key), moving: make([]bool, len(b.key)), current: true}
		for slot, n := range b.key {
			t.moving[slot] = n != recent.key[slot] && b.region.definitions[slot] == nil
		}
		if _, onLine := t.distanceTo(recent.key); !onLine || !m.findEnd(t) {
			continue
		}
		if last := m.bindingAtEnd(fn, t); last != nil {
			newSurveyor(t, b, last).survey()
		}
		return
	}
}

// usesSymbols reports whether an instruction reads the symbols of its frame, of which a pinned track
// keeps only some up to date.
func usesSymbols(in instruction) bool { return in.op == opClosure || in.op == opLet }

// findEnd sets the end of a track to where the first of the states that move with it is full. It reports
// false if none moves.
func (m *Machine) findEnd(t *track) (found bool) {
	for i, state := range m.program.exe.states {
		if !state.Grows() {
			continue
		}
		length, _ := state.Type.Shape[state.Axis].Symbol()
		slot := slices.Index(t.region.symbols, length)
		if slot < 0 || !t.moving[slot] {
			continue
		}
		if room := int64(m.call.State.Capacity(i)) - t.origin[slot]; !found || room < t.end {
			t.end = room
		}
		found = true
	}
	if found {
		t.end -= rowsTooMany(t.region, t.keyAt(t.end))
	}
	return found && t.end > 0
}

// keyAt returns the key at some distance along the track.
func (t *track) keyAt(distance int64) []int64 {
	key := slices.Clone(t.origin)
	e := newBinder(t.region, key)
	for slot, moves := range t.moving {
		if moves {
			key[slot] += distance
		} else if definition := t.region.definitions[slot]; definition != nil {
			key[slot] = e.eval(*definition)
		}
		e.symbols[t.region.symbols[slot]] = key[slot]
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
func (m *Machine) bindingAtEnd(fn *function, t *track) *binding {
	r := t.region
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
