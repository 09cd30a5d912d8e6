package cpu

// This file evaluates decision trees. A walk takes one row down one tree. It is a chain of loads that
// each wait for the last, and its branches cannot be predicted. So many walks advance together, a node at
// a time and with no branch on the data, which lets the processor overlap them. Those that reach a leaf
// drop out.
//
// No store in the inner loop has an address that depends on the data. Where a guard against speculative
// store bypass is on, as in many virtual machines, every later load would wait for that address.

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Forest]{Bind: (*binder).forest}) }

const (
	// maxWalks is how many walks advance together. They fit in the first-level cache, with their nodes.
	maxWalks = 512
	// forestRows is the most rows in a unit of work. They go down a few trees at a time.
	forestRows = 128
)

func (b *binder) forest(f kernel.Forest) {
	if slices.ContainsFunc(b.operands[1:6], func(table view.Operand) bool { return !isDense(&table) }) {
		b.byReference() // The tables are constants, so the compiler never arranges this.
		return
	}
	b.method = "walks"
	e := ensemble{
		Forest: f, data: &b.operands[0], roots: &b.operands[1], nodes: &b.operands[2],
		thresholds: &b.operands[3], leaves: &b.operands[4], offsets: &b.operands[5], result: b.result,
	}
	evaluate := (&ensembleOf[float32]{e}).evaluate
	if e.data.DType == tensor.Float64 {
		evaluate = (&ensembleOf[float64]{e}).evaluate
	}
	const cyclesPerWalk = 30
	rows := e.data.Shape[0]
	units := min(roundUp(ceilDiv(rows, forestRows), b.threads), rows)
	b.loop(units, cyclesPerWalk*e.roots.Shape[0]*(rows/units), func(w *worker, unit int) {
		evaluate(w, unit*rows/units, (unit+1)*rows/units)
	})
}

func isDense(o *view.Operand) bool {
	w := o.Walk(view.Axes(o.Rank()))
	return o.Bytes <= o.DType.Size() || w.Run == view.Endless && w.Stride == o.DType.Size()
}

// byReference runs the kernel by its reference implementation, which takes any layout.
func (b *binder) byReference() {
	layouts := make([]kernel.Layout, len(b.operands))
	for i, o := range b.operands {
		layouts[i] = kernel.Layout{Shape: o.Shape, Strides: slices.Clone(o.Strides)}
		for axis := range o.Strides {
			layouts[i].Strides[axis] /= o.DType.Size()
		}
	}
	last := len(layouts) - 1
	call := kernel.Call{Operands: layouts[:last], Result: layouts[last]}
	b.loop(1, 1, func(*worker, int) {
		_ = kernel.Reference(b.kernel, call, b.buffers[:last], b.buffers[last]) // The call has been checked, and a forest cannot fail.
	})
}

// An ensemble is a [kernel.Forest] at known shapes, with dense tables.
type ensemble struct {
	kernel.Forest
	data, roots, nodes, thresholds, leaves, offsets, result *view.Operand
}

// An ensembleOf has data of the type T.
type ensembleOf[T float32 | float64] struct{ ensemble }

// A walk is one that has not reached a leaf yet.
type walk struct {
	data   view.Addr // Its row.
	link   int32     // Where it has got to.
	number uint32
}

// walks are those of some rows down some trees, numbered a tree at a time. They lie in a worker's tile.
type walks struct {
	active [maxWalks]walk
	ends   [maxWalks]int32     // The last link of each.
	totals [maxWalks]view.Addr // Where in the result each one's leaf belongs.
}

// evaluate computes the rows from first up to end.
func (e *ensembleOf[T]) evaluate(w *worker, first, end int) {
	rows := end - first
	data, totals := planeOf(e.data).From(first, 0), planeOf(e.result).From(first, 0)
	e.reset(totals, rows)
	s := view.At[walks](w.tile)
	for roots := range slices.Chunk(view.Slice[int32](e.roots.Addr, e.roots.Shape[0]), maxWalks/rows) {
		for active := e.start(s, roots, data, rows); active > 0; {
			if w.stopped() {
				return
			}
			active = e.advanceAll(s, active)
		}
		if e.Op == kernel.Sum && e.Targets == 1 && e.leaves.Shape[1] == 1 {
			e.addUp(s.ends[:len(roots)*rows], totals, rows)
		} else {
			e.locate(s, totals, len(roots), rows)
			e.collect(s, len(roots)*rows)
		}
	}
}

// reset sets some rows of the result to the identity of the reducer.
func (e *ensembleOf[T]) reset(totals view.Plane, rows int) {
	var identity T
	switch e.Op {
	case kernel.Minimum:
		identity = T(math.Inf(1))
	case kernel.Maximum:
		identity = T(math.Inf(-1))
	}
	for row := range rows {
		for target := range e.Targets {
			*view.At[T](totals.From(row, target).Addr) = identity
		}
	}
}

// start puts each of some rows at each root, and returns how many of those walks are active.
func (e *ensembleOf[T]) start(s *walks, roots []int32, data view.Plane, rows int) (active int) {
	nodes := view.Slice[[kernel.NodeColumns]int32](e.nodes.Addr, e.nodes.Shape[0])
	for tree, root := range roots {
		first := tree * rows
		if uint(root) >= uint(len(nodes)) {
			for row := range rows {
				s.ends[first+row] = root
			}
			continue
		}
		started := s.active[active:][:rows]
		active += rows
		fields := &nodes[root]
		if links := fields[kernel.NodeMissing:]; min(links[0], links[1], links[2]) <= root || int(max(links[0], links[1], links[2])) >= len(nodes) {
			for row := range started {
				started[row] = walk{data: data.From(row, 0).Addr, link: root, number: uint32(first + row)}
			}
			continue
		}
		// No walk can end at this root, so all pass it at once, which saves reading it for each.
		feature := int(min(uint(fields[kernel.NodeFeature]), uint(e.data.Shape[1]-1))) * data.Col
		threshold := view.Slice[T](e.thresholds.Addr, len(nodes))[root]
		for row := range started {
			addr := data.From(row, 0).Addr
			started[row] = walk{data: addr, link: fields[linkColumn(*view.At[T](addr.Plus(feature)), threshold)], number: uint32(first + row)}
		}
	}
	return active
}

// linkColumn returns the column of the link that a feature follows from a node.
func linkColumn[T float32 | float64](x, threshold T) int {
	return kernel.NodeMissing + oneIf(x <= threshold) + 2*oneIf(x > threshold)
}

// advanceAll takes each active walk past one node, and returns how many are still active. The last one
// takes the place of any that ends, so it works from the back.
func (e *ensembleOf[T]) advanceAll(s *walks, active int) int {
	const group = 64 // The bits of a mask.
	for end := active; end > 0; end -= group {
		first := max(end-group, 0)
		ended := advance[T](s.active[first:end], e.nodes.Addr, e.thresholds.Addr, e.nodes.Shape[0]-1, e.data.Shape[1]-1, e.data.Strides[1])
		for ; ended != 0; ended &= ended - 1 {
			w := &s.active[uint(end-1-bits.TrailingZeros64(ended))%maxWalks]
			s.ends[w.number%maxWalks] = w.link
			active--
			*w = s.active[uint(active)%maxWalks]
		}
	}
	return active
}

// advance takes some walks past one node each. It returns a bit for each that has reached a leaf, with
// the last walk's as the lowest. Its arguments are few and plain, so that all stay in registers.
func advance[T float32 | float64](walks []walk, nodes, thresholds view.Addr, lastNode, lastFeature, featureStride int) (ended uint64) {
	for i := range walks {
		w := &walks[i]
		node := int(w.link)
		threshold := *view.At[T](thresholds.Plus(node * int(unsafe.Sizeof(T(0)))))
		fields := nodes.Plus(node * 4 * kernel.NodeColumns)
		feature := min(uint(*view.At[uint32](fields)), uint(lastFeature))
		x := *view.At[T](w.data.Plus(int(feature) * featureStride))
		link := *view.At[int32](fields.Plus(4 * linkColumn(x, threshold)))
		w.link = link
		outside := (int(link) - node - 1) | (lastNode - int(link)) // It is negative unless the link is to a later node.
		ended = 2*ended + uint64(outside)>>63
	}
	return ended
}

// oneIf is compiled without a branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// addUp is [ensemble.locate] and [ensembleOf.collect] for a sum with one target, as in a regression.
func (e *ensembleOf[T]) addUp(ends []int32, totals view.Plane, rows int) {
	weights := view.Slice[T](e.leaves.Addr, e.leaves.Shape[0])
	for row := range rows {
		total := view.At[T](totals.From(row, 0).Addr)
		sum := *total
		for walk := row; walk < len(ends); walk += rows {
			sum += weights[min(uint(^ends[walk]), uint(len(weights)-1))]
		}
		*total = sum
	}
}

// locate turns each walk's last link into the number of its leaf, and finds where that belongs.
func (e *ensemble) locate(s *walks, totals view.Plane, trees, rows int) {
	offsets := view.Slice[uint32](e.offsets.Addr, e.offsets.Shape[0])
	lastOffset := uint32(e.Targets - e.leaves.Shape[1])
	row, end := totals.Addr, totals.From(rows, 0).Addr
	for walk := range s.ends[:trees*rows] {
		leaf := min(uint(^s.ends[walk]), uint(len(offsets)-1))
		s.ends[walk] = int32(leaf)
		s.totals[walk] = row.Plus(int(min(offsets[leaf], lastOffset)) * totals.Col)
		row = row.Plus(totals.Row)
		if row == end {
			row = totals.Addr
		}
	}
}

// collect combines the leaf of each of some walks with the totals of its row.
func (e *ensembleOf[T]) collect(s *walks, count int) {
	width, stride := e.leaves.Shape[1], e.result.Strides[1]
	weights := view.Slice[T](e.leaves.Addr, e.leaves.Shape[0]*width)
	if e.Op == kernel.Sum && width == 1 { // As in boosting.
		for walk, leaf := range s.ends[:count] {
			*view.At[T](s.totals[walk]) += weights[leaf]
		}
		return
	}
	sums, least := e.Op == kernel.Sum, e.Op == kernel.Minimum
	for walk, leaf := range s.ends[:count] {
		for i, weight := range weights[int(leaf)*width:][:width] {
			switch total := view.At[T](s.totals[walk].Plus(i * stride)); {
			case sums:
				*total += weight
			case least:
				*total = min(*total, weight)
			default:
				*total = max(*total, weight)
			}
		}
	}
}
