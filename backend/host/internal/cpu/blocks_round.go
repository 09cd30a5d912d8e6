package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.RoundRows]{Bind: (*binder).roundRows}) }

// roundRows takes the rows in pieces that fit in a worker's stage, through which data with any other
// stride than 1 must go.
func (b *binder) roundRows(f kernel.RoundRows) {
	rows := b.lastAxis()
	data, result := rows.of(&b.operands[0]), rows.of(b.result)
	size := f.GroupBytes()
	groups := rows.cols / size
	piece := min(groups, stageFloats/f.Group)
	pieces := ceilDiv(groups, piece)
	b.loop(rows.rows*pieces, piece*f.Group, func(w *worker, unit int) {
		row := unit / pieces
		first := unit % pieces * piece
		count := min(piece, groups-first)
		src := w.floats(w.stage, data.From(row, first*f.Group), tensor.Float32, 1, count*f.Group)
		dst := result.From(row, first*size)
		w.rounding = simd.RoundArgs{Group: f.Group, Groups: count, Src: src.Addr, Dst: dst.Addr}
		if dst.Col != 1 {
			w.rounding.Dst = w.tile
		}
		w.level.RoundRow(&w.rounding)
		if dst.Col != 1 {
			view.Copy(dst, view.Plane{Addr: w.tile, Col: 1}, 1, count*size, 1)
		}
	})
}
