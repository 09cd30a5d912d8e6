package gen

import (
	"github.com/tenon/tenon/kernel"
)

// Unpacked weights are what remains when no packing is wanted.
func init() {
	registerPacking(packingDef{
		Name:    kernel.Unpacked,
		Pack:    func(p *planner, _ kernel.Pack) { p.copyFirst() },
		MatMul:  (*planner).matMul,
		Conv:    (*planner).conv,
		Scratch: unpackedScratch,
	})
}
