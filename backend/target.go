package backend

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A Target answers the compiler's questions about a device, one kernel at a time. A device gives one
// in its [Description]. A function that is nil gives the baseline's answer: see [TargetOf].
//
// The answers are built into compiled files. So they must be the same for every device of a kind,
// whatever its model, its instruction set or its number of threads.
type Target struct {
	// Check returns an error, which says why, if the device cannot run k. A program that needs
	// such a kernel there is refused when it is loaded.
	Check func(k *kernel.Kernel) error
	// Packing returns the arrangement in which the device wants the weights of a product.
	Packing func(p Product) kernel.Packing
	// Prologue reports whether the device would rather apply some operations to the data of a
	// product as it reads them, than in a kernel of their own.
	Prologue func(p Product, operations []kernel.Op) bool
	// Epilogue reports whether the device can apply an operation to the value of a family.
	Epilogue func(f kernel.Family, operation kernel.Op) bool
	// Cost estimates the time that a product takes, in any unit. The compiler compares two ways
	// to compute the same thing, and changes the program only if that costs less.
	Cost func(p Product) float64
	// WidensFloat16 says that the device computes float16 in float32, and that converting is slow
	// enough for values to be better kept in float32 between kernels.
	WidensFloat16 bool
	// RoundsFactors says that the device multiplies faster if it may round float32 factors, as
	// [kernel.MatMul.RoundFactors] allows. The compiler allows that only if a lower precision is asked for.
	RoundsFactors bool
}

// A Product is a matrix product or a convolution that the compiler asks about.
type Product struct {
	Family               kernel.Family // A [kernel.MatMul] or a [kernel.Conv].
	Data, Weights, Value types.Tensor
	// Constant says that the weights are known at load, so that packing them costs nothing in a run.
	Constant bool
	// Repeated says that the weights are a broadcast, of which packing would store every copy.
	Repeated bool
}

// TargetOf returns the target in a description, with the baseline's answer wherever that has none.
//
// The baseline runs the families and the packing that every device was first written for: those from
// [kernel.Map] to [kernel.Pack], with weights unpacked or in [kernel.Panels]. It takes any epilogue
// and no prologue, and finds all products equally costly.
func TargetOf(d Description) Target {
	var t Target
	if d.Target != nil {
		t = *d.Target
	}
	if t.Check == nil {
		t.Check = checkBaseline
	}
	if t.Packing == nil {
		t.Packing = baselinePacking
	}
	if t.Prologue == nil {
		t.Prologue = func(Product, []kernel.Op) bool { return false }
	}
	if t.Epilogue == nil {
		t.Epilogue = func(kernel.Family, kernel.Op) bool { return true }
	}
	if t.Cost == nil {
		t.Cost = func(Product) float64 { return 1 }
	}
	return t
}

// checkBaseline lists its families on purpose. A later one must not be sent to a device that has
// never heard of it.
func checkBaseline(k *kernel.Kernel) error {
	traits := k.Family.Traits()
	switch k.Family.(type) {
	case kernel.Map, kernel.Iota, kernel.Reduce, kernel.MatMul, kernel.Conv, kernel.Pool, kernel.Norm,
		kernel.Attention, kernel.Resample, kernel.Gather, kernel.Scatter, kernel.Sort, kernel.Scan, kernel.Pack:
	default:
		return fmt.Errorf("it has no kernel for the family %s: %w", traits.Name, errors.ErrUnsupported)
	}
	if _, resamples := k.Family.(kernel.Resample); resamples && k.Operands[0] != k.Value {
		return fmt.Errorf("it does not resample bytes: %w", errors.ErrUnsupported)
	}
	if traits.Packing != kernel.Unpacked && traits.Packing != kernel.Panels {
		return fmt.Errorf("it does not read the packing %s: %w", traits.Packing, errors.ErrUnsupported)
	}
	if len(k.Prologue) > 0 {
		return fmt.Errorf("it takes no prologue: %w", errors.ErrUnsupported)
	}
	return nil
}

// baselinePacking chooses panels, unless they would be mostly padding. The weights of a matrix
// product are packed only if they are constant: a kernel packs any others as it goes.
func baselinePacking(p Product) kernel.Packing {
	shape := p.Weights.Shape
	rows, columns := shape[len(shape)-2], shape[len(shape)-1]
	worthwhile := p.Constant && !p.Repeated && !columns.Is(1)
	if conv, ok := p.Family.(kernel.Conv); ok {
		depthwise := rows.Is(1) && columns.FloorDiv(types.Int(conv.Groups)).Is(1)
		worthwhile = !depthwise
	}
	if worthwhile {
		return kernel.Panels
	}
	return kernel.Unpacked
}
