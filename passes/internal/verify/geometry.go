package verify

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/passes/internal/verify/internal/byteset"
	"github.com/tenon/tenon/types"
)

// The geometry of a place is where its elements are, in bytes from the start of its store.
type geometry struct {
	known  bool
	empty  bool  // It has no elements, which may be clear even if the rest is not known.
	first  int64 // Where the first element is.
	lo, hi int64 // The span of the elements.
	axes   []axis

	bytes   byteset.Set // Made when it is first needed, as is repeats.
	repeats bool        // Whether two of its elements are the same bytes.
}

// An axis has more than one element, and is merged with the next if it only continues that.
type axis struct{ extent, stride int64 }

// occupied reports whether the place is known to have elements, and where they are.
func (g *geometry) occupied() bool { return g.known && !g.empty }

func (g *geometry) dense(width int64) bool {
	return len(g.axes) == 0 || len(g.axes) == 1 && g.axes[0].stride == width
}

func (p *place) replay(r *replay) error {
	s := &r.slots[p.id]
	s.reached = p.parent == nil || r.reached(p.parent) && !r.ruledOut(p)
	if !s.reached {
		return nil
	}
	if p.kind == chosen || p.kind == escaped {
		s.geometry = r.slots[p.parent.id].geometry
		if p.above != nil && !p.readOnly {
			r.set(p, r.slots[p.above.id].contents)
			r.index(p)
		}
		return nil
	}
	m := measurer{replay: r, place: p, geometry: &s.geometry}
	m.measure()
	return m.fault
}

// ruledOut reports whether p stands for the result of an arm that cannot have been taken, since
// the branch is known to have given another shape.
func (r *replay) ruledOut(p *place) bool {
	if p.kind != chosen || r.sampling {
		return false
	}
	for axis, d := range p.shape {
		given, givenKnown, _ := r.eval(d)
		if own, ownKnown, _ := r.eval(p.self.shape[axis]); givenKnown && ownKnown && given != own {
			return true
		}
	}
	return false
}

// A measurer works out the geometry of one place. It keeps the first fault.
type measurer struct {
	*geometry
	replay *replay
	place  *place
	fault  error
}

func (m *measurer) failf(proof proof, format string, args ...any) {
	if m.fault == nil {
		m.fault = faultf(m.place.def.Span, proof, "%s %w", name(m.place.def), fmt.Errorf(format, args...))
	}
}

// number evaluates d, and leaves the geometry unknown if it cannot.
func (m *measurer) number(d types.Dim) (n int64, known bool) {
	n, known, err := m.replay.eval(d)
	if err != nil || n >= byteset.Limit || n <= -byteset.Limit {
		n = m.overflow()
		known = false
	}
	m.known = m.known && known
	return n, known
}

func (m *measurer) overflow() int64 {
	m.failf(nil, "is out of range: %w", types.ErrOverflow)
	return 0
}

// product returns a * b, for an a that is not negative.
func (m *measurer) product(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(a), uint64(max(b, -b))); high != 0 || low >= byteset.Limit {
		return m.overflow()
	}
	return a * b
}

func (m *measurer) measure() {
	p := m.place
	m.known = true
	var buffer [8]axis
	axes := buffer[:0]
	for _, d := range p.shape {
		n, known := m.number(d)
		if n < 0 {
			m.failf(negative(d), "has a negative size: %v is %d", d, n)
			return
		}
		m.empty = m.empty || known && n == 0
		axes = append(axes, axis{extent: n})
	}
	offset, offsetKnown := m.number(p.offset)
	switch p.kind {
	case storage:
		m.hi = axes[0].extent
	case view:
		m.placeView(axes, offset)
	default:
		m.placeDense(axes, offset)
		if p.kind == allocated && offsetKnown {
			m.fitStorage()
		}
	}
}

func (m *measurer) placeDense(axes []axis, offset int64) {
	m.first = offset
	m.lo = offset
	m.hi = offset
	if !m.occupied() {
		return
	}
	count := int64(1)
	for _, a := range axes {
		count = m.product(count, a.extent)
	}
	m.hi += m.product(count, m.place.width)
	m.keep([]axis{{count, m.place.width}})
}

// fitStorage checks what is known of a tensor against its storage.
func (m *measurer) fitStorage() {
	p := m.place
	switch store := &m.replay.slots[p.parent.id]; {
	case m.first < 0:
		m.failf(negative(p.offset), "begins before its storage, at byte %d", m.first)
	case m.first%p.width != 0:
		m.failf(misaligned(p, m.first%p.width), "is misaligned: a %v cannot begin at byte %d", p.def.DType(), m.first)
	case m.hi >= byteset.Limit:
		m.overflow()
	case store.known && m.hi > store.hi:
		m.failf(overruns(p), "does not fit: it takes bytes %d to %d, and %s has %d", m.lo, m.hi, name(p.store.def), store.hi)
	}
}

func (m *measurer) placeView(axes []axis, offset int64) {
	p := m.place
	parent := &m.replay.slots[p.parent.id]
	for i, d := range p.strides {
		axes[i].stride, _ = m.number(d)
	}
	m.known = m.known && parent.known
	if !m.occupied() {
		return
	}
	m.first = parent.first + m.product(p.width, offset)
	m.lo = m.first
	m.hi = m.first + p.width
	for i, a := range axes {
		axes[i].stride = m.product(p.width, a.stride)
		reach := m.product(a.extent-1, axes[i].stride)
		m.lo = max(m.lo+min(reach, 0), -4*byteset.Limit)
		m.hi = min(m.hi+max(reach, 0), 4*byteset.Limit)
	}
	if parent.empty {
		m.failf(nil, "has elements, but %s has none", name(p.parent.def))
	} else if m.lo < parent.lo || m.hi > parent.hi {
		element := func(at int64) int64 { return (at - parent.first) / p.width }
		m.failf(nil, "reaches from element %d to %d, outside %s, which spans %d to %d",
			element(m.lo), element(m.hi)-1, name(p.parent.def), element(parent.lo), element(parent.hi)-1)
	}
	m.keep(axes)
}

// keep records axes in their simplest form, which is the same for any two views that visit the
// same bytes in the same order.
func (m *measurer) keep(axes []axis) {
	kept := m.replay.axes
	start := len(kept)
	for _, a := range axes {
		switch last := len(kept) - 1; {
		case a.extent == 1:
		case last >= start && kept[last].stride == a.extent*a.stride:
			kept[last] = axis{m.product(kept[last].extent, a.extent), a.stride}
		default:
			kept = append(kept, a)
		}
	}
	m.replay.axes = kept
	m.axes = kept[start:len(kept):len(kept)]
}

// bytesOf returns the bytes of a place that is occupied.
func (r *replay) bytesOf(p *place) byteset.Set {
	g := &r.slots[p.id].geometry
	switch {
	case g.bytes != nil:
		return g.bytes
	case g.dense(p.width):
		g.bytes = byteset.Range(g.lo, g.hi)
		return g.bytes
	}
	axes := slices.Clone(g.axes)
	for i, a := range axes {
		axes[i].stride = max(a.stride, -a.stride)
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.stride, b.stride) })
	g.bytes = byteset.Range(g.lo, g.lo+p.width)
	for _, a := range axes {
		repeats := true
		if a.stride != 0 && r.sets.Budget >= 0 {
			g.bytes, repeats = r.sets.Repeat(g.bytes, a.extent, a.stride)
		}
		g.repeats = g.repeats || repeats
	}
	return g.bytes
}

// overlap reports whether two places are known to share a byte.
func (r *replay) overlap(p, q *place) bool {
	g, h := &r.slots[p.id], &r.slots[q.id]
	return p.store == q.store && g.occupied() && h.occupied() && g.lo < h.hi && h.lo < g.hi &&
		(g.dense(p.width) && h.dense(q.width) || !r.sets.Intersect(r.bytesOf(p), r.bytesOf(q)).Empty())
}

// identical reports whether two places have the same elements in the same order.
func (r *replay) identical(p, q *place) bool {
	g, h := &r.slots[p.id], &r.slots[q.id]
	return p.store == q.store && p.width == q.width && g.first == h.first && slices.Equal(g.axes, h.axes)
}
