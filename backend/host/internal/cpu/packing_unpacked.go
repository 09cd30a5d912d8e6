package cpu

import (
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/kernel"
)

// Unpacked weights are what remains when no packing is wanted. The kernels that read nothing else
// are those for dot products and for depthwise convolutions.
func init() {
	registerPacking(packingDef{
		Name:     kernel.Unpacked,
		Pack:     func(b *binder, _ kernel.Pack) { b.copyFirst() },
		MatMul:   (*binder).unpackedMatMul,
		Conv:     (*binder).unpackedConv,
		Wants:    hasNarrowGroups,
		Priority: dispatch.ForShape,
	})
}

func (b *binder) unpackedMatMul(f kernel.MatMul) {
	p := b.matMulProduct(f)
	if !b.smallMatMul(p) && !b.dots(p) {
		b.product(p)
	}
}

func (b *binder) unpackedConv(f kernel.Conv) {
	p := b.convProduct(f)
	const fewestChannels = 5 // With fewer, the depthwise loops would leave most lanes idle.
	drivers := []func(*product) bool{b.depthwiseStrips, b.depthwise, b.planar}
	switch {
	case len(b.kernel.Prologue) > 0:
		drivers = nil
	case p.cols == 1:
		drivers = []func(*product) bool{b.planar}
	case p.cols < fewestChannels:
		drivers = []func(*product) bool{b.planar, b.depthwiseStrips, b.depthwise}
	}
	for _, bind := range drivers {
		if bind(p) {
			return
		}
	}
	b.product(p.simplified(f))
}
