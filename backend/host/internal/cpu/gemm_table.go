package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
)

// fillTable lists the addresses of a slab of the data for the rows of t.
func (g *gemm) fillTable(w *worker, t view.Tile, group int, s slab) {
	channel := group*g.depth + s.start
	if g.prologue != nil {
		staged := simd.Rows{Addr: w.stage, Stride: 4 * s.depth}
		g.prologue.Apply(&w.epilogue, view.Tile{Row: t.Row, Col: channel, Rows: t.Rows, Cols: s.depth}, staged.Plane())
		w.listRows(staged, t.Rows)
		return
	}
	if g.window == nil {
		w.listRows(w.floats(w.stage, g.data.From(t.Row, channel), g.data.DType, t.Rows, s.depth), t.Rows)
		return
	}
	table := view.Slice[view.Addr](w.table, s.segments*t.Rows)
	px := g.window.pixel(t.Row)
	z := &g.window.axes[0]
	y := &g.window.axes[1]
	x := &g.window.axes[2]
	across := x.size // The segments in a line of the window.
	if g.merged {
		across = 1
	}
	spare := w.stage
	for r, n := 0, 0; r < t.Rows; r += n {
		n = min(t.Rows-r, x.out-px.at[2])
		tz := s.segment / across / y.size
		ty := s.segment / across % y.size
		tx := s.segment % across
		for i := range s.segments {
			entries := table[i*t.Rows+r:][:n]
			atZ, atY := z.origin(px.at[0])+tz*z.dilation, y.origin(px.at[1])+ty*y.dilation
			line := g.window.image(&px).Plus(atZ*z.step + atY*y.step + channel*g.data.Col)
			switch {
			case atZ < 0 || atZ >= z.in || atY < 0 || atY >= y.in:
				listTaps(entries, line, x, 0, 0)
			case g.merged:
				spare = g.listLines(entries, line, x.origin(px.at[2]), spare)
			default:
				listTaps(entries, line, x, x.origin(px.at[2])+tx*x.dilation, x.in)
			}
			tx++
			if tx == across {
				tx = 0
				ty++
				if ty == y.size {
					ty = 0
					tz++
				}
			}
		}
		g.window.advance(&px, n)
	}
	if g.stageData {
		for i, addr := range table {
			if addr != simd.Zeros().Addr {
				table[i] = w.floats(w.stage.Plus(4*i*s.depth), view.Plane{Addr: addr, Col: g.data.Col}, g.data.DType, 1, s.depth).Addr
			}
		}
	}
}

// listTaps lists one tap of consecutive windows, from the given position in a line of n pixels.
func listTaps(entries []view.Addr, line view.Addr, x *windowAxis, position, n int) {
	zeros := simd.Zeros().Addr
	stride := x.stride
	step := x.step
	for i := range entries {
		entries[i] = zeros
		if uint(position) < uint(n) {
			entries[i] = line.Plus(position * step)
		}
		position += stride
	}
}

// listLines is like listTaps for merged segments. One that reaches into the padding is copied to
// spare, and it returns what is left of that.
func (g *gemm) listLines(entries []view.Addr, line view.Addr, position int, spare view.Addr) view.Addr {
	x := &g.window.axes[spatialAxes-1]
	addr := line.Plus(position * x.step)
	step := x.stride * x.step
	for i := range entries {
		entries[i] = addr
		addr = addr.Plus(step)
	}
	for i := 0; i < len(entries) && position+i*x.stride < 0; i++ {
		entries[i] = g.padLine(spare, line, position+i*x.stride)
		spare = spare.Plus(4 * g.length)
	}
	for i := len(entries) - 1; i >= 0 && position+i*x.stride > max(x.in-x.size, -1); i-- {
		entries[i] = g.padLine(spare, line, position+i*x.stride)
		spare = spare.Plus(4 * g.length)
	}
	return spare
}

// padLine copies the merged segment at the given position in a line to dst, which it returns.
func (g *gemm) padLine(dst, line view.Addr, position int) view.Addr {
	x := &g.window.axes[spatialAxes-1]
	segment := view.Slice[float32](dst, g.length)
	clear(segment)
	if first, end := max(position, 0), min(position+x.size, x.in); first < end {
		copy(segment[(first-position)*g.depth:], view.Slice[float32](line.Plus(first*x.step), (end-first)*g.depth))
	}
	return dst
}

// adjacentTaps returns how many taps of a window lie end to end in the data.
func (p *product) adjacentTaps() int {
	if p.window == nil {
		return 1
	}
	if x := &p.window.axes[spatialAxes-1]; x.dilation == 1 && x.step == 4*p.depth {
		return x.size
	}
	return 1
}

// paddedRows returns the most of some consecutive rows whose windows reach beyond the ends of a line.
func (g *gemm) paddedRows(rows int) int {
	x := &g.window.axes[spatialAxes-1]
	inLine := ceilDiv(x.before, x.stride) + ceilDiv(x.after, x.stride)
	return inLine * (ceilDiv(rows, x.out) + 1)
}
