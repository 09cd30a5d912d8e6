package vm

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ops/memory"
)

// The code in this file finds the line and the end of a [track]. A surveyor then finds what changes on it.

// layTrack gives a new binding a track, if the lengths of some states have changed since the region's
// latest binding.
func (m *Machine) layTrack(fn *function, b *binding) {
	recent := m.bindings[b.region.id]
	if len(m.program.exe.states) == 0 || fn != m.program.exe.main || b.region.key != nil || len(recent) == 0 {
		return
	}
	t := &track{region: b.region, origin: slices.Clone(b.key), current: true}
	t.pinned = len(fn.regions) == 1 && !slices.ContainsFunc(fn.code, usesSymbols)
	if !m.findLine(t, recent[0].key) {
		return
	}
	if last := m.bindingAtEnd(fn, t); last != nil {
		newSurveyor(t, b, last).survey()
	}
}

// usesSymbols reports whether an instruction reads the symbols of its frame, of which a pinned track
// keeps only some up to date.
func usesSymbols(in instruction) bool { return in.op == opClosure || in.op == opLet }

// findLine finds the moving symbols of a track from the key of an earlier step, and then its end, where the
// first of its states is full. It reports false if no length moves, or if the origin is the end.
//
// The lengths that have changed move. So does any other symbol that has changed by as much as the rows that
// a step leaves, as the width of a mask does. The two steps need not have added equally many rows.
func (m *Machine) findLine(t *track, earlier []int64) bool {
	r := t.region
	t.moving = make([]bool, len(earlier))
	t.end = math.MaxInt64
	var change int64
	for i, state := range m.program.exe.states {
		if !state.Grows() {
			continue
		}
		length, _ := state.Type.Shape[state.Axis].Symbol()
		if slot := slices.Index(r.symbols, length); slot >= 0 && t.origin[slot] != earlier[slot] {
			t.moving[slot] = true
			t.end = min(t.end, int64(m.call.State.Capacity(i))-t.origin[slot])
			change = t.origin[slot] - earlier[slot]
		}
	}
	if change == 0 {
		return false
	}
	if excess, checked := rowsTooMany(r, t.origin); checked {
		before, _ := rowsTooMany(r, earlier)
		change = excess - before
	}
	for slot, n := range t.origin {
		if change != 0 && n-earlier[slot] == change && r.definitions[slot] == nil {
			t.moving[slot] = true
		}
	}
	excess, _ := rowsTooMany(r, t.keyAt(t.end))
	t.end -= max(excess, 0)
	return t.end > 0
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

// rowsTooMany returns by how many rows a step at a key would overfill a state that is in place, which is
// negative if there is room. It reports false if the region has no check of that.
func rowsTooMany(r *region, key []int64) (excess int64, checked bool) {
	e := newBinder(r, key)
	for _, it := range r.items {
		switch {
		case it.kind == itemLet:
			e.symbols[it.name] = e.eval(it.dim)
		case it.kind == itemCheck && it.check.Reason == memory.StateFull:
			if n := e.eval(it.check.Left) - e.eval(it.check.Right); !checked || n > excess {
				excess = n
			}
			checked = true
		}
	}
	return excess, checked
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
