package verify

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/verify/internal/byteset"
)

// An access is a step that reads some places and writes others, all at once.
type access struct {
	span   ir.Span
	reads  []read
	writes []write
	dense  bool // Whether it takes only dense tensors.
}

type read struct {
	*place
	from         *place // Its holder at that time.
	overwritable bool   // Whether the step may write the identical view.
}

type write struct {
	*place
	scratch bool // Whether what is written is garbage.
}

// The contents of a holder, on every path to a point.
type contents struct {
	valid   byteset.Set // The bytes that were written through its relatives, and not damaged since.
	touched bool        // Whether it has been written at all, which can be known without sizes.
	damage  *damage     // What to blame for bytes that are no longer valid.
}

// A damage is a write that took bytes from a holder or, with no access, a join of two paths.
type damage struct {
	access         *access
	by             *place
	time           int
	earlier, other *damage
}

func either(a, b *damage) *damage {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &damage{earlier: a, other: b}
}

func (a *access) replay(r *replay) error {
	err := a.perform(r)
	return cmp.Or(r.withinBudget(a.span), err)
}

func (a *access) perform(r *replay) error {
	for _, in := range a.reads {
		if err := cmp.Or(a.checkDense(r, in.place), a.read(r, in)); err != nil {
			return err
		}
	}
	for i, out := range a.writes {
		if err := cmp.Or(a.checkDense(r, out.place), a.checkApart(r, out, a.writes[:i])); err != nil {
			return err
		}
	}
	for _, out := range a.writes {
		if err := a.write(r, out); err != nil {
			return err
		}
	}
	return nil
}

func (a *access) checkDense(r *replay, p *place) error {
	if g := &r.slots[p.id]; a.dense && g.occupied() && !g.dense(p.width) {
		return a.span.Errorf("%s must be dense, with its elements in row-major order", name(p.def))
	}
	return nil
}

func (a *access) read(r *replay, in read) error {
	g := &r.slots[in.id]
	held := r.slots[in.from.id].contents
	isRoot := in.from == in.root
	switch {
	case in.readOnly || g.empty || !r.reached(in.place):
		return nil
	case !g.known:
		// A stand-in is not told of writes whose position is unknown.
		if held.touched || !isRoot && in.root.lastWrite > in.from.born {
			return nil
		}
	case !isRoot && r.slots[in.root.id].vague:
		return nil
	default:
		missing := r.sets.Subtract(r.bytesOf(in.place), held.valid)
		if missing.Empty() {
			return nil
		}
		if d := r.blame(held.damage, missing); d != nil {
			return faultf(d.access.span, damages(d, in.place), "writing %s overwrites bytes of %s, which are still to be read%s",
				name(d.by.def), name(in.self.def), where(a.span))
		}
	}
	return a.span.Errorf("%s is read, but not all of it has been written on every path to here", name(in.self.def))
}

// blame returns the latest write that took any of the missing bytes, or nil.
func (r *replay) blame(latest *damage, missing byteset.Set) *damage {
	seen := map[*damage]bool{nil: true}
	for pending := []*damage{latest}; len(pending) > 0; {
		d := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[d] {
			continue
		}
		if d.access != nil && !r.sets.Intersect(missing, r.bytesOf(d.by)).Empty() {
			return d
		}
		seen[d] = true
		pending = append(pending, d.other, d.earlier)
	}
	return nil
}

// checkApart checks a written place against itself, the others and all that the step reads.
func (a *access) checkApart(r *replay, out write, others []write) error {
	g := &r.slots[out.id]
	if !g.occupied() {
		return nil
	}
	r.bytesOf(out.place)
	if g.repeats {
		return a.span.Errorf("%s cannot be written, since some of its elements are the same bytes", name(out.def))
	}
	for _, other := range others {
		if !exclusive(out.guard, other.guard) && r.overlap(out.place, other.place) {
			return faultf(a.span, overlapping(out.place, other.place), "%s and %s overlap, and both are written", name(other.def), name(out.def))
		}
	}
	for _, in := range a.reads {
		switch {
		case exclusive(out.guard, in.guard) || !r.overlap(out.place, in.place):
		case out.scratch:
			return faultf(a.span, overlapping(out.place, in.place), "the scratch %s overlaps the operand %s", name(out.def), name(in.def))
		case !in.overwritable:
			return faultf(a.span, overlapping(out.place, in.place),
				"the result %s overlaps the operand %s, which the kernel cannot write over", name(out.def), name(in.def))
		case !r.identical(out.place, in.place):
			return faultf(a.span, askew(out.place, in.place),
				"the result %s overlaps the operand %s, and is not the identical view", name(out.def), name(in.def))
		}
	}
	return nil
}

func (a *access) write(r *replay, out write) (err error) {
	switch g := &r.slots[out.id]; {
	case !r.reached(out.place):
	case !g.occupied():
		r.writeUnseen(out, g.empty)
	default:
		r.index(out.root)
		r.index(out.place)
		store := &r.slots[out.store.id]
		store.holders = store.holders.visit(g.lo, g.hi, r.time, func(holder *place) {
			err = cmp.Or(err, a.affect(r, holder, out))
		})
	}
	return err
}

// affect applies a write to a holder whose span it meets.
func (a *access) affect(r *replay, holder *place, out write) error {
	held := r.slots[holder.id].contents
	switch {
	case exclusive(holder.guard, out.guard):
		return nil
	case holder.kind != escaped && !out.scratch && related(holder, out.place):
		held.touched = true
		if implies(holder.guard, out.guard) {
			held.valid = r.sets.Union(held.valid, r.bytesOf(out.place))
		}
	case held.valid.Empty() || !r.overlap(holder, out.place):
		return nil
	case holder.kind == escaped && holder.def == holder.root.def:
		return a.span.Errorf("writing %s overwrites rows that the state %s already has", name(out.def), name(holder.def))
	case holder.kind == escaped:
		return faultf(a.span, overlapping(out.place, holder), "writing %s overwrites bytes of %s, which escaped%s and may still be read",
			name(out.def), name(holder.self.def), where(holder.def.Span))
	default:
		held.valid = r.sets.Subtract(held.valid, r.bytesOf(out.place))
		held.damage = &damage{access: a, by: out.place, time: r.time, earlier: held.damage}
	}
	r.set(holder, held)
	return nil
}

// writeUnseen applies a write of no bytes, or one whose position is not known yet. The latter is assumed
// to fill its own family and to damage no other, since a later replay checks it with numbers.
func (r *replay) writeUnseen(out write, empty bool) {
	if out.scratch {
		return
	}
	for _, holder := range [...]*place{out.root, out.place} {
		held := r.slots[holder.id].contents
		held.touched = true
		if !empty {
			held.valid = everything
		}
		r.set(holder, held)
	}
	r.slots[out.root.id].vague = r.slots[out.root.id].vague || !empty
}

var everything = byteset.Range(0, byteset.Limit)

// reached reports whether the replay has defined p. It has not if p stands for the result of an
// arm that stops.
func (r *replay) reached(p *place) bool { return r.slots[p.id].reached }

// index makes sure that later writes find a holder, if it is ever read again.
func (r *replay) index(holder *place) {
	s, store := &r.slots[holder.id], &r.slots[holder.store.id]
	if !s.indexed && s.occupied() && holder.neededAfter(r.time) {
		s.indexed, s.entry = true, newEntry(holder, s.lo, s.hi)
		store.holders = store.holders.insert(&s.entry)
	}
}
