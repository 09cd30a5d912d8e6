// Package packing solves static memory allocation. It gives offsets to buffers
// with known lifetimes, so that those which are live together do not overlap,
// and the memory that they need is as small as it can be. It has nothing to do
// with the packings of weights in package kernel. docs/packing.md is its
// manual.
//
// [Solve] searches on all cores until it has a proof or its context ends.
// [Plan] is for a compiler: it is quick, always gives the same answer, and
// serves many sizes at once. [ReadCSV] reads MiniMalloc's files.
//
// # Terms
//
// Picture each buffer as a rectangle, with time running to the right and
// offsets upward. A placement gives each buffer an offset, and its height is
// the top of the highest buffer. The load is the most bytes that are live at
// once, so no placement is lower than that. A pinned buffer has a fixed offset.
// Two buffers are neighbours if they are ever live together.
//
// Only the steps at which the most buffers are live together can constrain a
// placement. So time is compressed to sections, one for each maximal set of
// buffers that are live together. A buffer's span is the run of sections in
// which it is live.
//
// A [Stacking] records which buffers lie on which, and so gives a placement for
// any sizes. [Plan] looks for one that is low for several samples of the sizes.
// Each sample is called a layer.
//
// # Algorithm
//
// The problem is NP-hard, so three methods take turns:
//
//   - Greedy placement sorts the buffers (order.go), and places them on the
//     skyline (skyline.go) or in the lowest hole (firstfit.go).
//   - Exact search decides whether a capacity is enough, by backtracking with
//     restarts (search.go and state.go).
//   - Repair is a large neighbourhood search. It frees a few buffers around one
//     that is too high, and runs the exact search on those alone (repair.go).
package packing
