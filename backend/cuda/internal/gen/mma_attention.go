package gen

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// paddedHeads lists the lengths to which a head is padded on tensor cores.
var paddedHeads = []int{32, 64, 96, 128, 256}

const (
	// maxHeadBytes bounds a query, which a thread must hold in registers beside its sums.
	maxHeadBytes = 512
	// maxWidth is the most columns of the result that one block computes.
	maxWidth = 128
	// sharedBytes is the shared memory that every GPU gives to a block.
	sharedBytes = 48 << 10
)

// padHead returns the least of [paddedHeads] that holds n elements, which must be few enough.
func padHead(n int) int {
	i, _ := slices.BinarySearch(paddedHeads, n)
	return paddedHeads[i]
}

// attendsOnTensorCores reports whether the device has tensor cores for an attention of this size.
func (p *planner) attendsOnTensorCores(f kernel.Attention, z attentionSize) bool {
	queries, keys, values := p.kernel.Operands[0], p.kernel.Operands[1], p.kernel.Operands[2]
	// A thread takes its queries, and stores its results, in pairs.
	paired := z.d%2 == 0 && z.e%2 == 0
	return p.Capability >= mmaCapability && suitsTensorCores(f, queries) && keys == values && paired && z.d*keys.Size() <= maxHeadBytes
}

// mmaAttention plans attention on tensor cores: see cu/mma_attention.cu.
func (p *planner) mmaAttention(f kernel.Attention, z attentionSize) {
	const threads, bandsOfBlock = 128, 4 * 16
	d := p.kernel.Operands[1]
	depth, width := padHead(z.d), padHead(min(z.e, maxWidth))
	keys := 64
	if keys*(depth+width)*d.Size() >= sharedBytes {
		keys = 32
	}
	// A warp that takes two bands of queries loads half as many fragments for each. It does so if it has
	// the registers, and if the device stays full.
	blocks := func(bands int) int { return z.batches * ceilDiv(z.m, bands*bandsOfBlock) * ceilDiv(z.e, width) }
	bands := 1
	if isNarrow(d) && max(depth, width) <= 64 && z.m > bandsOfBlock && blocks(2) >= 2*p.Processors {
		bands = 2
		keys = 32
	}
	perWord := 2
	if d == tensor.Float32 {
		perWord = 1
	}

	p.plan.Name = fmt.Sprintf("%s mma %dx%d", p.plan.Name, bands*bandsOfBlock, keys)
	s := p.begin("mma_attention", threads)
	s.printf("typedef %v factor_t;", d)
	s.constant("BANDS", bands)
	s.constant("KEYS", keys)
	s.constant("DEPTH", depth)
	s.constant("WIDTH", width)
	s.matrices("q", p.operand(0), perWord)
	s.matrices("k", p.operand(1), chunkWidth(d, z.d))
	s.noteWhole("WHOLE_K")
	s.matrices("v", p.operand(2), chunkWidth(d, z.e))
	s.noteWhole("WHOLE_V")
	s.matrices("out", p.result(), 2)
	s.scores(f, z)
	s.divisor("tiles_m", ceilDiv(z.m, bands*bandsOfBlock))
	s.divisor("tiles_e", ceilDiv(z.e, width))
	s.end(blocks(bands), "matrix", "mma_attention")
}
