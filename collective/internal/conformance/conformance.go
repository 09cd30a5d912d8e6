// Package conformance compares every collective with a sequential reference.
// Each rank computes the expected answer for itself, so the same suite serves
// every transport and every device.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Case is an operation on a vector.
type Case struct {
	collective.Op
	InPlace bool
}

// Numeric lists the dtypes that can be reduced.
var Numeric = []tensor.DType{
	tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64,
	tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64,
}

// Cases returns every kind and reducer for some dtypes, at lengths of 0, 1, fewer than the ranks, and
// enough to fill every chunk without being divisible by them. A scatter's are those of its output.
func Cases(ranks int, dtypes ...tensor.DType) []Case {
	var cases []Case
	for _, dtype := range dtypes {
		for _, n := range []int{0, 1, ranks - 1, 65*ranks - 1} {
			cases = append(cases, casesOf(ranks, dtype, n, kernel.Sum, kernel.Product, kernel.Minimum, kernel.Maximum, kernel.Mean)...)
		}
	}
	return append(cases, casesOf(ranks, tensor.Bool, 3)...)
}

// Large returns cases that are cut into several subdivisions and pieces.
func Large(ranks int) []Case {
	const pieceLength = 1 << 20 / 8
	cases := casesOf(ranks, tensor.Int64, pieceLength+9, kernel.Sum)
	for i, c := range cases {
		if c.Kind == collective.AllReduce {
			cases[i].Shape = []int{ranks*pieceLength + 9}
		}
	}
	return cases
}

func casesOf(ranks int, dtype tensor.DType, n int, reducers ...kernel.Reducer) []Case {
	var cases []Case
	add := func(o collective.Op, n int, inPlace bool) {
		o.DType, o.Shape = dtype, []int{n}
		cases = append(cases, Case{o, inPlace})
	}
	for _, r := range reducers {
		add(collective.Op{Kind: collective.AllReduce, Reducer: r}, n, false)
		add(collective.Op{Kind: collective.AllReduce, Reducer: r}, n, true)
		add(collective.Op{Kind: collective.ReduceScatter, Reducer: r}, n*ranks, false)
	}
	add(collective.Op{Kind: collective.AllGather}, n, false)
	add(collective.Op{Kind: collective.Broadcast}, n, true)
	add(collective.Op{Kind: collective.Broadcast, Root: ranks - 1}, n, false)
	return cases
}

// element returns element i of a rank's input. Integers take any value, so that they wrap around.
// Floats are small integers, whose reductions are exact in any order, and one is NaN.
func (c Case) element(rank, i int) tensor.Scalar {
	bits := rand.NewPCG(uint64(rank), uint64(i)).Uint64()
	switch {
	case c.DType == tensor.Bool:
		return tensor.BitsScalar(c.DType, bits&1)
	case !c.DType.IsFloat():
		return tensor.IntScalar(c.DType, int64(bits))
	case i == 7 && rank == 1:
		return tensor.FloatScalar(c.DType, math.NaN())
	}
	return tensor.FloatScalar(c.DType, []float64{-4, -2, -1, 0.5, 1, 2}[bits%6])
}

// want returns element i of a rank's output.
func (c Case) want(rank, ranks, i int) tensor.Scalar {
	switch n := c.Shape[0]; c.Kind {
	case collective.Broadcast:
		return c.element(c.Root, i)
	case collective.AllGather:
		return c.element(i/n, i%n)
	case collective.ReduceScatter:
		i += rank * n / ranks
	}
	switch {
	case c.DType.IsFloat():
		return reduce(c, ranks, i, tensor.Scalar.Float, tensor.FloatScalar)
	case c.DType.IsUnsigned():
		return reduce(c, ranks, i, tensor.Scalar.Bits, func(d tensor.DType, x uint64) tensor.Scalar { return tensor.IntScalar(d, int64(x)) })
	}
	return reduce(c, ranks, i, tensor.Scalar.Int, tensor.IntScalar)
}

func reduce[T float64 | int64 | uint64](c Case, ranks, i int, read func(tensor.Scalar) T, round func(tensor.DType, T) tensor.Scalar) tensor.Scalar {
	total := read(c.element(0, i))
	for rank := 1; rank < ranks; rank++ {
		switch x := read(c.element(rank, i)); c.Reducer {
		case kernel.Product:
			total *= x
		case kernel.Minimum:
			total = min(total, x)
		case kernel.Maximum:
			total = max(total, x)
		default:
			total += x
		}
	}
	if c.Reducer == kernel.Mean {
		total = read(round(c.DType, total)) / T(ranks)
	}
	return round(c.DType, total)
}

// Run runs the cases as one step of one rank.
func Run(ctx context.Context, e *collective.Executor, d backend.Device, cases []Case) (err error) {
	stream, err := d.NewStream()
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := e.Begin(); err != nil {
		return err
	}
	defer func() { e.End(err) }()
	for _, c := range cases {
		if err := c.run(ctx, e, collective.Call{Op: c.Op, Device: d, Stream: stream}); err != nil {
			return fmt.Errorf("%+v on rank %d of %d: %w", c, e.Rank(), e.Size(), err)
		}
	}
	return nil
}

func (c Case) run(ctx context.Context, e *collective.Executor, call collective.Call) error {
	size := c.DType.Size()
	n := c.Shape[0]
	input := make([]byte, n*size)
	for i := range n {
		c.element(e.Rank(), i).Store(input[i*size:])
	}
	switch c.Kind {
	case collective.AllGather:
		n *= e.Size()
	case collective.ReduceScatter:
		n /= e.Size()
	}
	output, after := make([]byte, n*size), make([]byte, len(input))
	temp, _ := collective.TempBytes(c.Kind, e.Size(), types.Int(len(input)), c.InPlace).Const()
	all, err := call.Device.Alloc(len(input)+len(output)+int(temp), backend.Alignment)
	if err != nil {
		return err
	}
	defer call.Device.Free(all) //nolint:errcheck // Closing the device frees it anyway.
	// These fit by construction.
	call.In, _ = all.Sub(0, len(input))
	call.Out, _ = all.Sub(len(input), len(output))
	call.Temp, _ = all.Sub(len(input)+len(output), int(temp))
	if c.InPlace {
		call.Out = call.In
	}
	s := call.Stream
	err = errors.Join(s.Fill(all, 0xff), s.Upload(call.In, input), e.Run(ctx, e.NextKey(), call), s.Download(output, call.Out), s.Download(after, call.In), s.Wait())
	if err != nil {
		return err
	}
	if !c.InPlace && string(after) != string(input) {
		return errors.New("the input has changed")
	}
	for i := range n {
		got := tensor.LoadScalar(c.DType, output[i*size:])
		want := c.want(e.Rank(), e.Size(), i)
		if got != want && !(math.IsNaN(got.Float()) && math.IsNaN(want.Float())) {
			return fmt.Errorf("element %d is %v (%#x), want %v (%#x)", i, got.Float(), got.Bits(), want.Float(), want.Bits())
		}
	}
	return nil
}

// Each calls f for every rank at once, and returns their errors by rank.
func Each(group []*collective.Executor, f func(e *collective.Executor) error) []error {
	errs := make([]error, len(group))
	var wg sync.WaitGroup
	for i, e := range group {
		wg.Go(func() { errs[i] = f(e) })
	}
	wg.Wait()
	return errs
}

// RunGroup runs the cases on a new group in this process, whose ranks each open their own device.
func RunGroup(ctx context.Context, ranks int, open func(rank int) (backend.Device, error), cases []Case) error {
	group, err := collective.NewGroup(ranks, collective.Options{})
	if err != nil {
		return err
	}
	return errors.Join(Each(group, func(e *collective.Executor) error {
		d, err := open(e.Rank())
		if err != nil {
			return errors.Join(err, e.Close())
		}
		return errors.Join(Run(ctx, e, d, cases), d.Close(), e.Close())
	})...)
}
