package ops

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// FourierKernelAttrs are the attributes of [KernelFourier].
type FourierKernelAttrs struct {
	kernel.Fourier
	Length types.Dim // Of the signal that a one-sided inverse gives.
}

// KernelFourier applies [kernel.Fourier].
var KernelFourier = ir.Define(ir.OpDef[FourierKernelAttrs]{
	Name:     "kernel.fourier",
	Doc:      "The discrete Fourier transform of (batch..., n, 1 or 2 parts).",
	Operands: []string{"data"},
	Family:   func(a FourierKernelAttrs) kernel.Family { return a.Fourier },
	Relation: func(c *ir.Checker, a FourierKernelAttrs, args []*ir.Value) types.Type {
		return familyType(c, a.Fourier, args, kernel.Open{Shape: types.Shape{a.Length, types.Any}})
	},
})
