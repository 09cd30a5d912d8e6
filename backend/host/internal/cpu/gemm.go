package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	// gemmRows and gemmDepth bound a block of data, which stays in the second-level cache while
	// each strip of weights passes over it.
	gemmRows  = 96
	gemmDepth = 512
	// With at most slimSide terms and columns, a block of floats has slimRows rows, so as to repay setting it up.
	slimSide = 32
	slimRows = 240
	// fewChannels is the most channels for which a segment for each tap costs more than it saves.
	fewChannels = 24
	// smallWeights is the most bytes of weights that every thread may as well read.
	smallWeights = 1 << 20
)

// fewRows returns the most rows for which m reads unpacked weights better where they lie than from a copy.
func fewRows(m *simd.Microkernel) int { return 2 * m.TileRows }

// A gemm is the driver of a microkernel. It cuts the result into blocks, which the threads share.
// Within a block it takes the terms a slab at a time, and the columns a strip at a time.
//
// A convolution has its windows copied out only for tile registers. Each row of data is made of segments, one for each
// tap, and a table gives the microkernel the address of each. Padding is a segment of zeros.
type gemm struct {
	*product
	microkernel *simd.Microkernel
	head        expr.Head     // The start of the epilogue, which the inner loop does.
	rest        *expr.Program // The rest of the epilogue.
	prologue    *expr.Program // It may be nil.

	// A segment is the channels under a tap or, if merged, under a line of adjacent taps.
	merged           bool
	segments, length int
	// Data and weights that the microkernel cannot read where they lie are staged: copied first to
	// the worker's buffers.
	stageData, stageWeights bool
	// gathers says that the segments of each row are copied end to end, for a microkernel that takes only one.
	gathers bool
	// stageTail says that a strip of weights is staged if it ends in part of a panel.
	stageTail bool

	// For the format [simd.Columns], held says which weights each thread's strip has, in a run of the task.
	held scratchContents
	task *Task

	run int // The rows that share their weights and strides.
	// A unit of work is a block of the result. It takes its segments a few at a time, or in parts.
	down                      int // The blocks in a run, which share its rows evenly.
	blockRows, blockCols      int
	blockGroups               int // If there are several, the block has all their columns.
	blockSegments, blockDepth int
}

// A slab is a range of the terms that each element sums.
type slab struct {
	segment, segments int
	start, depth      int // Within each segment.
}

// gemm binds p for a microkernel whose elements have 4 bytes.
func (b *binder) gemm(p *product, m *simd.Microkernel) {
	head, rest := expr.Split(b.source(p.frame, m.Sums), true)
	g := &gemm{product: p, microkernel: m, head: head, rest: b.compile(rest), prologue: b.prologue(p.frame), segments: p.taps, length: p.depth}
	if b.err != nil {
		return
	}
	g.run = min(p.rows, head.Run(), p.weights.Rows.Run)
	if g.rest.Direct() {
		g.run = min(g.run, g.rest.Run)
	}
	if p.weights.Rows.Stride != 0 {
		g.run = 1
	}
	g.stageData = p.data.DType != tensor.Float32 || p.data.Col != 4 || g.prologue != nil
	if p.window == nil {
		g.run = min(g.run, p.data.Rows.Run)
	}
	b.method = "gemm" + g.chooseMicrokernel(b.level)
	if g.takesColumns() {
		g.task = b.Task
		g.held = make(scratchContents, b.threads)
	}
	g.chooseBlocks(b.threads)

	down := g.down
	groupSets := ceilDiv(p.groups, g.blockGroups)
	across := ceilDiv(p.width, g.blockCols)
	cycles := max(g.blockRows, g.microkernel.TileRows) * g.blockGroups * g.blockCols / 16 * g.segments * g.length
	blocks := p.rows / g.run * down
	// Tile registers outrun main memory, so large weights are taken a part at a time, for all the rows.
	rowsFirst := g.hasTileRegisters() && p.weights.Bytes > smallWeights && p.weights.Bytes > p.data.Bytes
	b.productLoop(g.microkernel, blocks*groupSets*across, cycles, func(w *worker, unit int) {
		block, part := unit/(across*groupSets), unit%(across*groupSets)
		if rowsFirst {
			block, part = unit%blocks, unit/blocks
		}
		col := part % across * g.blockCols
		group := part / across * g.blockGroups
		row, end := g.firstRow(block%down), g.firstRow(block%down+1)
		t := view.Tile{Row: block/down*g.run + row, Rows: end - row, Col: group*p.width + col}
		t.Cols = min(g.blockGroups, p.groups-group) * min(g.blockCols, p.width-col)
		g.block(w, t, group, col)
	})
	b.phases[len(b.phases)-1].alternates = g.streams()
}

// chooseMicrokernel replaces g's by one that suits it better, if the level has one, and decides what is
// staged for that. It returns what the task's name gains.
func (g *gemm) chooseMicrokernel(level *simd.Level) (suffix string) {
	m := g.microkernel
	whole := g.packing == kernel.Panels || g.width%kernel.PanelWidth == 0 // The inner loop reads whole panels.
	g.stageTail = !whole
	halves, columns := level.Microkernel(simd.Halves), level.Microkernel(simd.Columns)
	switch {
	case m.Format == simd.Floats && columns != nil && g.suitsColumns():
		g.microkernel = columns
		suffix = "+columns"
	case g.weights.DType == tensor.Float16 && halves != nil && whole && g.readsInPlace(halves):
		g.microkernel = halves
		suffix = "+f16"
	case g.weights.DType != tensor.Float32 || !g.readsInPlace(m):
		g.stageWeights = true
		suffix = "+staged"
	}
	if m.Fallback != nil && (g.stageWeights || !g.inPanels() || g.run == 1) {
		g.microkernel = m.Fallback
	}
	g.gathers = g.hasTileRegisters() && g.window != nil
	return suffix
}

// readsInPlace reports whether the strides of the weights let m read them where they lie. Weights
// that are not in whole panels are worth a copy unless few rows would share it.
func (g *gemm) readsInPlace(m *simd.Microkernel) bool {
	contiguous := g.weights.Col == g.weights.DType.Size() && g.inner.Run == view.Endless
	return contiguous && (!g.stageTail && g.inPanels() || g.run <= fewRows(m))
}

// streams reports whether the product reads each weight once, and does little with it.
func (g *gemm) streams() bool { return g.rows <= g.microkernel.TileRows }

// evenPart cuts n into the fewest equal parts that are at most limit, and returns the size of one,
// rounded up to a multiple. For 100, 96 and 1 it gives 50, so as not to leave a last part of 4.
func evenPart(n, limit, multiple int) int {
	limit = max(limit/multiple, 1) * multiple
	return roundUp(ceilDiv(n, ceilDiv(n, limit)), multiple)
}

// chooseSlabs cuts the terms into slabs, and returns the most rows that a block can then have.
func (g *gemm) chooseSlabs() (rows int) {
	depth := gemmDepth
	switch {
	case g.takesColumns():
		depth = min(simd.MaxZeros, stripFloats/g.width)
	case g.gathers:
		depth = stripFloats / g.microkernel.TileRows
	case g.hasTileRegisters():
		depth = simd.MaxZeros
	case !g.stageWeights && !g.inPanels():
		depth = 32 // Few enough rows of weights for the prefetcher to follow them all.
	case g.stageWeights || g.stageTail:
		depth = stripFloats / simd.MaxStrip
	case g.run <= g.microkernel.TileRows:
		depth = simd.MaxZeros // Nothing is read twice, so stream each panel.
	}
	if most := g.microkernel.MaxDepth; most > 0 && !g.streams() {
		depth = min(depth, most)
	}
	if g.stageData {
		depth = min(depth, stageFloats/min(g.run, gemmRows/2))
	} else if g.depth <= fewChannels || g.gathers {
		if taps := g.adjacentTaps(); taps > 1 && taps*g.depth <= depth {
			g.merged = true
			g.segments = g.taps / taps
			g.length = taps * g.depth
		}
	}
	g.blockDepth = evenPart(g.length, depth, 1)
	if g.prologue != nil || g.hasTileRegisters() {
		g.blockDepth = min(g.length, evenPart(g.length, depth, kernel.PanelWidth))
	}
	g.blockSegments = evenPart(g.segments, min(depth/g.length, maxAddresses/(gemmRows/2)), 1)
	rows = gemmRows
	if g.microkernel.Format == simd.Floats && !g.stageData && g.taps*g.depth <= slimSide && g.width <= slimSide {
		rows = slimRows
	}
	rows = min(rows, maxAddresses/g.blockSegments)
	if room := stageFloats / (g.blockSegments * g.blockDepth); g.stageData || g.merged && g.paddedRows(rows) > room {
		rows = min(rows, room)
	}
	if g.gathers {
		rows = min(rows, stripFloats/roundUp(g.blockSegments*g.blockDepth, cacheLine/4))
	}
	return rows
}

// chooseBlocks sizes the blocks so that every thread has several. Where there are rows enough, the
// threads share out the rows, so that each reads those that it wrote in the layer before.
func (g *gemm) chooseBlocks(threads int) {
	rows := g.chooseSlabs()
	if g.hasTileRegisters() {
		g.chooseTileBlocks(rows, threads)
		return
	}
	runs := g.rows / g.run
	want := 1 // The number of blocks to aim for.
	cutRuns := func(down int) {
		g.down = down
		g.blockRows = ceilDiv(g.run, down)
	}
	cutRuns(ceilDiv(g.run, rows))
	least := gemmRows / 2 // Fewer rows would wait for weights from main memory.
	if g.weights.Bytes <= smallWeights {
		least /= 2
	}
	if threads > 1 {
		want = 4 * threads
	}
	if g.rows >= least*threads {
		for runs*g.down%threads != 0 && g.down < g.run {
			cutRuns(g.down + 1)
		}
		if g.prologue != nil { // Narrower blocks would each repeat it.
			want = threads
		}
	}
	blocks := func() int { return runs * g.down * g.groups }
	cols := min(tileFloats/g.blockRows, simd.MaxZeros)
	if parts := ceilDiv(want, blocks()); parts > 1 {
		cols = min(cols, ceilDiv(g.width, parts))
	}
	if g.streams() && g.packing == kernel.Panels {
		cols = min(cols, cachedBytes/4/(g.taps*g.depth))
	}
	g.blockCols = min(evenPart(g.width, cols, g.microkernel.Strip(g.blockRows)), roundUp(g.width, kernel.PanelWidth))
	for blocks()*ceilDiv(g.width, g.blockCols) < want/2 && g.blockRows > 2*fewRows(g.microkernel) {
		cutRuns(2 * g.down)
	}
	// Narrow groups share a block and its table of addresses, unless that points to copies of the data.
	g.blockGroups = 1
	if g.blockCols >= g.width && !g.stageData && !g.merged {
		most := min(tileFloats/g.blockRows/g.width, simd.MaxZeros/max(g.depth, g.width), ceilDiv(blocks(), want))
		g.blockGroups = evenPart(g.groups, most, 1)
	}
}

// block computes a tile of the result, which starts at the given column of its group.
func (g *gemm) block(w *worker, t view.Tile, group, col int) {
	first := g.weights.From(t.Row, 0).Addr.Plus(group * g.group)
	partial := w.tileRows(t.Cols)
	target := w.target(g.rest, t, 0)
	a := &w.gemm
	var addend simd.Rows
	if g.head.Addend != nil {
		addend = simd.RowsOf(g.head.Addend.From(t.Row, t.Col))
	}
	a.Rows = t.Rows
	a.Padding = 0
	if g.window != nil {
		a.Padding = simd.Zeros().Addr
	}
	a.Spare = 0
	if !g.stageWeights && !g.stageTail {
		a.Spare = w.strip
	}
	for s := g.next(slab{segments: g.blockSegments, start: -g.blockDepth}); s.segments > 0 && !w.stopped(); {
		after := g.next(s)
		g.fillTable(w, t, group, s)
		term := s.segment*g.length + s.start
		wanted := g.dataAhead(t, col, s, after)
		a.Segments, a.Depth = s.segments, s.depth
		if g.gathers {
			w.gatherRows()
		}
		weights := first // Those of the current group.
		at := col        // The current column within that group.
		base := 0        // The offset of that group's channels in a row of the data.
		for c, n := 0, 0; c < t.Cols; c, at = c+n, at+n {
			if at == g.width {
				weights = weights.Plus(g.group)
				at = 0
				base += 4 * g.depth
			}
			n = g.stripWidth(w, t.Rows, min(t.Cols-c, g.width-at))
			a.Cols = n
			a.Base = base
			a.SameData = at > col
			a.Table = simd.Rows{Addr: w.table, Stride: 8 * t.Rows}
			a.Start = partial.From(0, c)
			a.Dst = partial.From(0, c)
			a.Addend = simd.Rows{}
			a.Bounds = simd.Unbounded()
			a.Fetches = [...]simd.Fetch{share(wanted, c, n, t.Cols), {}, {}}
			if term == 0 {
				a.Start = g.head.BiasFrom(t.Col + c)
			}
			if after.segments == 0 {
				a.Dst = target.From(0, c)
				a.Bounds = g.head.Bounds
				if addend.Addr != 0 {
					a.Addend = addend.From(0, c)
				}
				g.fetchResult(a, t, c)
			}
			switch {
			case g.takesColumns():
				g.stageColumns(w, weights, term)
			case g.stageWeights || g.stageTail && n%kernel.PanelWidth != 0:
				g.stageStrip(w, weights, term, at)
			default:
				a.B = simd.Rows{Addr: weights.Plus(g.column(at) + term*g.inner.Stride), Stride: g.inner.Stride}
				a.Panel = g.panel
				a.Ahead = first.Plus(g.ahead(col, c+n, t.Cols, term, after))
				if g.blockGroups > 1 {
					a.Ahead = a.B.Addr.Plus(g.group)
				}
			}
			g.microkernel.Loop(a)
		}
		s = after
	}
	w.finish(g.rest, t)
}

// stripWidth is [worker.stripWidth], but takes all the columns that are left if the microkernel can.
func (g *gemm) stripWidth(w *worker, rows, left int) int {
	if m := g.microkernel; left <= m.LastStrip && rows >= 2*m.TileRows && !g.stageWeights && !g.stageTail {
		return left
	}
	return w.stripWidth(rows, left)
}

// next returns the slab after s, which has no segments if s is the last.
func (g *gemm) next(s slab) slab {
	s.start += g.blockDepth
	if s.start >= g.length {
		s.segment += s.segments
		s.start = 0
	}
	s.segments, s.depth = min(g.blockSegments, g.segments-s.segment), min(g.blockDepth, g.length-s.start)
	return s
}

// stageStrip copies the weights for the next call of the inner loop.
func (g *gemm) stageStrip(w *worker, weights view.Addr, term, col int) {
	depth := w.gemm.Segments * w.gemm.Depth
	cols := w.gemm.Cols
	dst := w.useStrip(depth, cols)
	for k, n := 0, 0; k < depth; k += n {
		n = min(depth-k, view.Left(g.inner.Run, term+k))
		for c := 0; c < cols; c += kernel.PanelWidth {
			src := view.Plane{Addr: weights.Plus(g.column(col+c) + g.inner.Offset(term+k)), Row: g.inner.Stride, Col: g.weights.Col}
			w.level.Load(&w.mapping, dst.From(k, c), src, g.weights.DType, n, min(kernel.PanelWidth, cols-c))
		}
	}
}
