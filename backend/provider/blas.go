package provider

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A BLAS multiplies matrices. A product with a vector, and a dot product, are the cases where an
// extent is 1.
type BLAS interface {
	Gemm(s backend.Stream, g Gemm) error
	Close() error
}

// A Gemm sets C to Alpha * A * B + Beta * C for each matrix of a batch, where A is M by K and B
// is K by N. If Beta is 0, C is not read. C overlaps neither A nor B.
type Gemm struct {
	DType          tensor.DType // A float.
	Batch, M, N, K int
	Alpha, Beta    float64
	A, B, C        Matrix
}

// A Matrix places a batch of matrices in a buffer. Strides count elements.
type Matrix struct {
	Data backend.Buffer
	// ColumnMajor says that the elements of a column, not those of a row, lie side by side.
	ColumnMajor bool
	// Leading is the stride between those rows or columns, and at least their length.
	Leading int
	// BatchStride is not negative. If it is 0, the whole batch shares the operand.
	BatchStride int
}

func (m Matrix) layout(batch, rows, columns int) kernel.Layout {
	l := kernel.Layout{Shape: []int{batch, rows, columns}, Strides: []int{m.BatchStride, m.Leading, 1}}
	if m.ColumnMajor {
		l.Strides[1], l.Strides[2] = 1, m.Leading
	}
	return l
}

// Check reports what is wrong with g's dtype, extents, strides or the lengths of its buffers.
func (g Gemm) Check() error {
	if !g.DType.IsFloat() {
		return fmt.Errorf("gemm takes floats, not %q", g.DType)
	}
	k, c := g.kernel()
	if err := k.Check(c); err != nil {
		return err
	}
	for i, m := range []Matrix{g.A, g.B, g.C} {
		l, name := c.Operands[i], "ABC"[i]
		side := l.Shape[2]
		if m.ColumnMajor {
			side = l.Shape[1]
		}
		if m.Leading < side || m.BatchStride < 0 {
			return fmt.Errorf("gemm: %c has shape %v and strides %v", name, l.Shape, l.Strides)
		}
		if span, _ := l.Span(); m.Data.Len() < span*g.DType.Size() {
			return fmt.Errorf("gemm: %w: %c has %d bytes and needs %d", backend.ErrBounds, name, m.Data.Len(), span*g.DType.Size())
		}
	}
	return nil
}

// kernel returns the same product as a kernel, whose operands are A, B and C.
func (g Gemm) kernel() (*kernel.Kernel, kernel.Call) {
	d := g.DType
	e := kernel.Expr{{Op: kernel.Value, DType: d}}
	scale := func(factor float64) {
		n := len(e)
		e = append(e, kernel.Node{Op: kernel.Const, DType: d, Const: tensor.FloatScalar(d, factor)},
			kernel.Node{Op: kernel.Mul, DType: d, Args: [3]int{n - 1, n}})
	}
	scale(g.Alpha)
	if product := len(e) - 1; g.Beta != 0 {
		e = append(e, kernel.Node{Op: kernel.Load, DType: d, Args: [3]int{2}})
		scale(g.Beta)
		e = append(e, kernel.Node{Op: kernel.Add, DType: d, Args: [3]int{product, len(e) - 1}})
	}
	c := g.C.layout(g.Batch, g.M, g.N)
	return &kernel.Kernel{Family: kernel.MatMul{}, Operands: []tensor.DType{d, d, d}, Value: d, Epilogue: e},
		kernel.Call{Operands: []kernel.Layout{g.A.layout(g.Batch, g.M, g.K), g.B.layout(g.Batch, g.K, g.N), c}, Result: c}
}

// KernelBLAS returns a BLAS that runs d's own [kernel.MatMul]. Any back end may register it.
func KernelBLAS(d backend.Device) (BLAS, error) { return kernelBLAS{d}, nil }

type kernelBLAS struct{ device backend.Device }

func (b kernelBLAS) Gemm(s backend.Stream, g Gemm) error {
	if err := g.Check(); err != nil {
		return err
	}
	k, c := g.kernel()
	footprint, err := backend.NewFootprint(b.device, k, c)
	if err != nil {
		return err
	}
	launch, err := b.device.Bind(k, c)
	if err != nil {
		return err
	}
	scratch, err := b.device.Alloc(footprint.Scratch(), backend.Alignment)
	if err != nil {
		return err
	}
	err = s.Launch(launch, []backend.Buffer{g.A.Data, g.B.Data, g.C.Data, g.C.Data, scratch})
	return errors.Join(err, b.device.Free(scratch))
}

func (kernelBLAS) Close() error { return nil }
