package verify

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A place is a storage, or a tensor whose position in one is known. Defining it is a step.
//
// A tensor that is allocated starts a family, which its views join. (It has nothing to do with the
// families of kernels.) The members of a family share their contents: what is written through one can be
// read through the others. To every other family that write is damage, which is a fault if the damaged
// bytes are read afterwards.
type place struct {
	id   int
	kind placeKind
	def  *ir.Value // The binding that it is reported as.
	born int       // The time at which it is defined.

	parent   *place    // What it is carved from, or stands for.
	offset   types.Dim // In bytes from a storage, or in elements from a tensor's first.
	shape    types.Shape
	strides  types.Shape // Only a view has them.
	width    int64       // The bytes in an element or, for a storage, its alignment.
	readOnly bool

	store *place // What its addresses count from.
	root  *place // The first of its family.
	self  *place // The place that a stand-in stands for, and otherwise itself.
	depth int    // The number of views from the root to self.
	guard []*arm // The arms that were taken, if a value is this place and not another.

	// A holder is a place whose contents are tracked: a root, a stand-in, or a view that has
	// itself been written. A place is read from the nearest holder among itself and its parents.
	holds     bool   // Whether it is a holder at the point that the tracer has reached.
	above     *place // The parent's holder, when the place was defined.
	lastRead  int    // The last time that it is read from, as a holder.
	lastWrite int    // The last time that its family is written, if it is a root.
}

type placeKind uint8

const (
	storage   placeKind = iota // Its shape is its size.
	allocated                  // A dense tensor in a storage.
	whole                      // A dense tensor that is its own store: a result, or one from outside.
	view

	// A place of the last two kinds is a stand-in. It has its parent's bytes, but its contents are
	// tracked apart, starting from those that the parent had when the stand-in was defined.
	chosen  // The result of one arm of a branch.
	escaped // A tensor that was handed to code which may read it at any later time.
)

func (p *place) holder() *place {
	if p.holds {
		return p
	}
	return p.above
}

// related reports whether one of p and q is a view of the other, at any remove, or they are one.
// Views that are only siblings damage each other, although both add to their root.
func related(p, q *place) bool {
	if p.root != q.root {
		return false
	}
	p, q = p.self, q.self
	if p.depth < q.depth {
		p, q = q, p
	}
	for q.depth > 0 && p.depth > q.depth {
		p = p.parent.self
	}
	return q.depth == 0 || p == q
}

// An arm is one block of a branch.
type arm struct {
	branch     *branch
	steps      []step
	begin, end int // The times of its steps are in (begin, end].
}

// exclusive reports whether no run takes all the arms of both lists.
func exclusive(a, b []*arm) bool {
	return slices.ContainsFunc(a, func(x *arm) bool {
		return slices.ContainsFunc(b, func(y *arm) bool { return x.branch == y.branch && x != y })
	})
}

// implies reports whether every run that takes the arms of a takes those of b.
func implies(a, b []*arm) bool {
	return !slices.ContainsFunc(b, func(x *arm) bool { return !slices.Contains(a, x) })
}

// A value is what the tracer knows of a value of the program. The zero value comes from outside
// the function, or from an ordinary operator: it is written, and may only be read.
type value struct {
	places []*place // Each place that a tensor or a storage may be.
	fields []value  // Those of a tuple.
}

func (v value) outside() bool { return v.places == nil && v.fields == nil }

func (v value) field(i int) value {
	if v.fields == nil {
		return value{}
	}
	return v.fields[i]
}

// appendPlaces appends every place that v may hold, at any depth.
func (v value) appendPlaces(places []*place) []*place {
	places = append(places, v.places...)
	for _, field := range v.fields {
		places = field.appendPlaces(places)
	}
	return places
}

func tupleOf(fields []value) value {
	if slices.ContainsFunc(fields, func(f value) bool { return !f.outside() }) {
		return value{fields: fields}
	}
	return value{}
}

// name is what a message calls v.
func name(v *ir.Value) string {
	switch {
	case v.Name != "":
		return "%" + v.Name
	case v.IsAtom() && v.DType() != 0:
		return "a constant"
	case v.DType() != 0:
		return fmt.Sprintf("a %v", v.Type)
	}
	return "a value"
}

// where is how a message refers to a second place in the source.
func where(s ir.Span) string {
	switch {
	case s.Line > 0:
		return fmt.Sprintf(" on line %d", s.Line)
	case s.Node != "":
		return " at " + s.Node
	}
	return ""
}
