package verify

import "math/rand/v2"

// An entry is a node of an interval tree, which finds the holders whose spans a write meets. The
// tree is a treap, ordered by where the spans begin. A nil entry is the empty tree.
type entry struct {
	holder      *place
	lo, hi      int64
	reach       int64 // The greatest hi in this subtree.
	priority    uint32
	left, right *entry
}

func newEntry(holder *place, lo, hi int64) entry {
	return entry{holder: holder, lo: lo, hi: hi, reach: hi, priority: rand.Uint32()}
}

// insert returns the tree with one more entry.
func (e *entry) insert(added *entry) *entry {
	switch {
	case e == nil || added.priority > e.priority:
		added.left, added.right = e.split(added.lo)
		return added.updated()
	case added.lo < e.lo:
		e.left = e.left.insert(added)
	default:
		e.right = e.right.insert(added)
	}
	return e.updated()
}

// visit calls f, in order, with each holder that meets [lo, hi) and is needed after the time. It
// returns the tree without those that it finds are not.
func (e *entry) visit(lo, hi int64, time int, f func(*place)) *entry {
	if e == nil || e.reach <= lo {
		return e
	}
	e.left = e.left.visit(lo, hi, time, f)
	needed := e.holder.neededAfter(time)
	if e.lo < hi {
		if needed && lo < e.hi {
			f(e.holder)
		}
		e.right = e.right.visit(lo, hi, time, f)
	}
	if !needed {
		return e.left.join(e.right)
	}
	return e.updated()
}

// split returns the entries that begin at or before lo, and the others.
func (e *entry) split(lo int64) (before, after *entry) {
	switch {
	case e == nil:
		return nil, nil
	case e.lo <= lo:
		e.right, after = e.right.split(lo)
		return e.updated(), after
	}
	before, e.left = e.left.split(lo)
	return before, e.updated()
}

// join is the inverse of split.
func (e *entry) join(after *entry) *entry {
	switch {
	case e == nil:
		return after
	case after == nil:
		return e
	case e.priority > after.priority:
		e.right = e.right.join(after)
		return e.updated()
	}
	after.left = e.join(after.left)
	return after.updated()
}

func (e *entry) updated() *entry {
	e.reach = e.hi
	if e.left != nil {
		e.reach = max(e.reach, e.left.reach)
	}
	if e.right != nil {
		e.reach = max(e.reach, e.right.reach)
	}
	return e
}
