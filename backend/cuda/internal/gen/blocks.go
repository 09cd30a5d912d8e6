package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// These families write and read block-quantised weights, in the same packing as on the host: see [kernel.Blocks].
func init() {
	registerFamily(familyDef[kernel.PackBlocks]{Bind: (*planner).packBlocks})
	registerFamily(familyDef[kernel.QuantiseBlocks]{Bind: (*planner).quantiseBlocks})
	registerFamily(familyDef[kernel.RoundRows]{Bind: (*planner).roundRows})
	registerFamily(familyDef[kernel.BlockMatMul]{Bind: func(p *planner, f kernel.BlockMatMul) { p.blockProduct(f.Blocks, false) }})
	registerFamily(familyDef[kernel.RoutedMatMul]{Bind: (*planner).routedMatMul})
	registerFamily(familyDef[kernel.BlockGather]{Bind: (*planner).blockGather})
}

// eachAxis returns a group for each axis of l.
func eachAxis(l kernel.Layout) []group {
	groups := make([]group, len(l.Shape))
	for i := range groups {
		groups[i] = pick(l, i)
	}
	return groups
}

// records declares the packing, for records.cu.
func (s *source) records(f kernel.Blocks) {
	s.constant("BITS", f.Bits)
	s.constant("SCALE_BYTES", f.ScaleDType.Size())
	s.constant("ZERO_BYTES", f.ZeroDType.Size())
	s.flag("HALF_SCALES", f.ScaleDType == tensor.Float16)
	s.divisor("lines", f.BlockSize*f.Bits/32)
}

// packedWeights declares what read_records.cu needs. The weights may have a leading axis, for experts.
func (s *source) packedWeights(f kernel.Blocks, weights array) {
	s.records(f)
	groups := eachAxis(weights.Layout)
	if len(groups) == 3 {
		groups = append([]group{nil}, groups...)
	}
	s.view("weights", weights, 4, groups...)
}

// writeRecords ends a source in which a thread writes one column's part of one record, from what the body gives.
func (s *source) writeRecords(f kernel.Blocks, columns int, body string) {
	out := s.planner.result()
	s.records(f)
	s.view("out", out, 1, eachAxis(out.Layout)...)
	count := out.Shape[0] * out.Shape[1] * kernel.PanelWidth
	s.param("count", count)
	s.param("columns", columns)
	s.divisor("blocks", out.Shape[1])
	s.end(ceilDiv(count, eachThreads), "records", body, "write_records")
}

func (p *planner) packBlocks(f kernel.PackBlocks) {
	codes, scales := p.operand(0), p.operand(1)
	zeros := scales // It is not read, unless the packing has zero points.
	if f.ZeroDType != 0 {
		zeros = p.operand(2)
	}
	s := p.begin("pack_blocks", eachThreads)
	s.view("codes", codes, 1, eachAxis(codes.Layout)...)
	s.view("scales", scales, 1, eachAxis(scales.Layout)...)
	s.view("zeros", zeros, 1, eachAxis(zeros.Layout)...)
	s.flag("ACROSS", f.Across)
	s.flag("SIGNED", f.Signed)
	s.param("length", codes.Shape[1])
	s.writeRecords(f.Blocks, scales.Shape[0], "pack_blocks")
}

func (p *planner) quantiseBlocks(f kernel.QuantiseBlocks) {
	weights := p.operand(0)
	s := p.begin("quantise_blocks", eachThreads)
	s.view("x", weights, 1, eachAxis(weights.Layout)...)
	s.param("terms", weights.Shape[1])
	s.writeRecords(f.Blocks, weights.Shape[0], "quantise_blocks")
}

func (p *planner) roundRows(f kernel.RoundRows) {
	x := p.operand(0)
	s := p.begin("round_rows", eachThreads)
	s.constant("GROUP", f.Group)
	s.view("x", x, 1, rowsOf(x.Layout)...)
	s.view("out", p.result(), 1, rowsOf(p.call.Result)...)
	s.divisor("columns", x.Shape[len(x.Shape)-1])
	s.param("count", x.Len())
	s.end(ceilDiv(x.Len(), eachThreads), "round_rows")
}

// blockProduct gives a block of threads one panel, and one row or a few. Each row may have its own expert.
func (p *planner) blockProduct(f kernel.Blocks, routed bool) {
	const threads, sharingRows = 256, 4
	x, weights := p.operand(0), p.operand(1)
	_, row, col := byRows(p.call.Result)
	s := p.begin("block_matmul", threads)
	s.packedWeights(f, weights)
	s.view("x", x, 4, rowsOf(x.Layout)...)
	s.flag("ROUNDED", x.dtype == tensor.Uint8)
	s.constant("GROUP", f.Rounding().Group)
	height := 1
	if routed {
		s.experts()
	} else {
		s.printf("DEV idx expert_of(const Params& p, idx row) { return 0; }")
		if row.len() > 1 {
			height = sharingRows
		}
	}
	s.constant("BM", height)
	s.output(p.output(), 1, byRows)
	s.param("rows", row.len())
	s.param("columns", col.len())
	s.param("all_lines", weights.Shape[len(weights.Shape)-2]*f.BlockSize*f.Bits/32)
	tiles := ceilDiv(row.len(), height)
	s.divisor("tiles", tiles)
	s.end(tiles*ceilDiv(col.len(), kernel.PanelWidth), "records", "read_records", "block_matmul")
}

// experts writes expert_of, which gives the expert that a row of a [kernel.RoutedMatMul] has chosen.
func (s *source) experts() {
	chosen := s.planner.operand(2)
	s.view("chosen", chosen, 1, rowsOf(chosen.Layout)[0])
	s.param("last_expert", s.planner.operand(1).Shape[0]-1)
	s.printf(`DEV idx expert_of(const Params& p, idx row) {
  auto index = chosen_load(p, row).lane[0];
  return index > 0 ? lesser((uint64)index, (uint64)p.last_expert) : 0;
}`)
}

func (p *planner) routedMatMul(f kernel.RoutedMatMul) {
	if f.Blocks != (kernel.Blocks{}) {
		p.blockProduct(f.Blocks, true)
		return
	}
	x, weights := p.operand(0), p.operand(1)
	s := p.begin("routed_matmul", eachThreads)
	s.view("x", x, 1, rowsOf(x.Layout)...)
	s.view("weights", weights, 1, eachAxis(weights.Layout)...)
	s.experts()
	s.param("terms", weights.Shape[2])
	s.each(p.output(), 1, byRows, "routed_matmul")
}

func (p *planner) blockGather(f kernel.BlockGather) {
	index := p.operand(1)
	s := p.begin("block_gather", eachThreads)
	s.packedWeights(f.Blocks, p.operand(0))
	s.view("index", index, 1, rowsOf(index.Layout)[0])
	s.checkIndices(f.Mode, f.Columns)
	s.each(p.output(), 4, byRows, "index", "records", "read_records", "block_gather")
}
