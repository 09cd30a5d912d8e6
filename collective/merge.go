package collective

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// scalarOp returns the operation that merges two elements, or 0 if r is not for collectives.
func scalarOp(r kernel.Reducer) kernel.Op {
	switch r {
	case kernel.Sum, kernel.Mean:
		return kernel.Add
	case kernel.Product:
		return kernel.Mul
	case kernel.Minimum:
		return kernel.Min
	case kernel.Maximum:
		return kernel.Max
	}
	return 0
}

// A vectorKernel describes an elementwise kernel that merges two vectors, divides one by a constant, or does both.
type vectorKernel struct {
	device  backend.Device
	dtype   tensor.DType
	bytes   int
	merge   kernel.Op // 0 if there is one operand.
	divisor int       // 0 if there is no division.
}

// A kernelCache holds the kernels that an execution has bound.
type kernelCache struct {
	bound   map[vectorKernel]backend.Launch
	buffers []backend.Buffer
}

// maxKernels bounds what is kept for a program whose shapes keep changing.
const maxKernels = 1024

// merge queues dst = own op received. The last merge of a mean also divides.
func (x *execution) merge(last bool, dst, own, received backend.Buffer) error {
	c := &x.call
	a := vectorKernel{device: c.Device, dtype: c.DType, bytes: dst.Len(), merge: scalarOp(c.Reducer)}
	if last && c.Reducer == kernel.Mean {
		a.divisor = x.ranks
	}
	return x.kernels.launch(c.Stream, a, own, received, dst)
}

// divide queues what turns a sum in the call's output into a mean.
func (x *execution) divide() error {
	c := &x.call
	return x.kernels.launch(c.Stream, vectorKernel{device: c.Device, dtype: c.DType, bytes: c.Out.Len(), divisor: x.ranks}, c.Out, c.Out)
}

func (k *kernelCache) launch(s backend.Stream, a vectorKernel, buffers ...backend.Buffer) error {
	l := k.bound[a]
	if l == nil {
		var err error
		if l, err = a.bind(); err != nil {
			return err
		}
		if k.bound == nil || len(k.bound) == maxKernels {
			k.bound = map[vectorKernel]backend.Launch{}
		}
		k.bound[a] = l
	}
	k.buffers = append(k.buffers[:0], buffers...)
	defer clear(k.buffers)
	return s.Launch(l, k.buffers)
}

func (a vectorKernel) bind() (backend.Launch, error) {
	k := &kernel.Kernel{Family: kernel.Map{}, Operands: []tensor.DType{a.dtype}}
	add := func(n kernel.Node) int {
		k.Epilogue = append(k.Epilogue, n)
		return len(k.Epilogue) - 1
	}
	apply := func(op kernel.Op, d tensor.DType, x, y int) int {
		return add(kernel.Node{Op: op, DType: d, Args: [3]int{x, y}})
	}
	value := apply(kernel.Load, a.dtype, 0, 0)
	if a.merge != 0 {
		k.Operands = append(k.Operands, a.dtype)
		value = apply(a.merge, a.dtype, value, apply(kernel.Load, a.dtype, 1, 0))
	}
	wide := widened(a.dtype)
	if a.divisor != 0 {
		if wide != a.dtype {
			value = apply(kernel.Cast, wide, value, 0)
		}
		value = apply(kernel.Div, wide, value, add(kernel.Node{Op: kernel.Const, DType: wide, Const: tensor.IntScalar(wide, int64(a.divisor))}))
		if wide != a.dtype {
			apply(kernel.Cast, a.dtype, value, 0)
		}
	}
	vector := kernel.Dense(a.bytes / a.dtype.Size())
	return a.device.Bind(k, kernel.Call{Operands: slices.Repeat([]kernel.Layout{vector}, len(k.Operands)), Result: vector})
}

// widened returns a dtype that holds both the values of d and the size of any group.
func widened(d tensor.DType) tensor.DType {
	switch {
	case d.Size() >= 4:
		return d
	case d.IsFloat():
		return tensor.Float32
	}
	return tensor.Int32
}
