package selftest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	guard  = 256  // The least bytes on either side of a buffer.
	poison = 0xff // Repeated, it is a NaN of every width.
)

type extent struct{ start, end int }

// An image is the memory of one case.
type image struct {
	bytes   []byte
	buffers []extent // As a launch takes them.
	inputs  int      // How many are operands.
}

func (c *Case) newImage(scratch int) image {
	end := guard
	reserve := func(size, skew int) extent {
		start := (end+backend.Alignment-1)&^(backend.Alignment-1) + skew
		end = start + size + guard
		return extent{start, start + size}
	}
	place := func(d tensor.DType, l kernel.Layout, s style) extent {
		span, _ := l.Span()
		if s == dense {
			return reserve(span*d.Size(), 0)
		}
		return reserve(span*d.Size(), d.Size()) // A tensor is promised only its element's alignment.
	}

	m := image{inputs: len(c.spec.operands)}
	result := place(c.Kernel.Result(), c.Call.Result, c.spec.style)
	for i, o := range c.spec.operands {
		if o.inPlace {
			m.buffers = append(m.buffers, result)
		} else {
			m.buffers = append(m.buffers, place(o.dtype, c.Call.Operands[i], o.style))
		}
	}
	m.buffers = append(m.buffers, result)
	if scratch > 0 {
		m.buffers = append(m.buffers, reserve(scratch, 0))
	}
	m.bytes = bytes.Repeat([]byte{poison}, end)

	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The data must be the same each time.
	for i, o := range c.spec.operands {
		for j, offset := range offsets(o.style.layout(o.shape)) {
			o.data(o.dtype, j, random).Store(m.bytes[m.buffers[i].start+offset*o.dtype.Size():])
		}
	}
	return m
}

func (m image) operands() [][]byte {
	operands := make([][]byte, m.inputs)
	for i, e := range m.buffers[:m.inputs] {
		operands[i] = m.bytes[e.start:e.end]
	}
	return operands
}

func (m image) result() []byte { return m.bytes[m.buffers[m.inputs].start:m.buffers[m.inputs].end] }

// offsets lists where the elements of l lie, in row-major order.
func offsets(l kernel.Layout) []int {
	_, origin := l.Span()
	all := []int{origin}
	for axis, n := range l.Shape {
		finer := make([]int, 0, len(all)*n)
		for _, offset := range all {
			for i := range n {
				finer = append(finer, offset+i*l.Strides[axis])
			}
		}
		all = finer
	}
	return all
}

// precision is the error allowed in a float, relative to its size plus the case's scale.
var precision = map[tensor.DType]float64{
	tensor.Float64: 1e-12, tensor.Float32: 1e-5, tensor.Float16: 0x1p-9, tensor.BFloat16: 0x1p-6,
}

func (c *Case) compareElements(want image, got []byte) error {
	d := c.Kernel.Result()
	all := offsets(c.Call.Result)
	tolerance := max(precision[d], precision[c.Kernel.Value], precision[c.spec.roundedTo])
	if c.spec.exact {
		tolerance = 0
	}
	for i, offset := range all {
		at := want.buffers[want.inputs].start + offset*d.Size()
		a, b := got[at:at+d.Size()], want.bytes[at:at+d.Size()]
		x, y := tensor.LoadScalar(d, a), tensor.LoadScalar(d, b)
		if bytes.Equal(a, b) || d.IsFloat() && near(x.Float(), y.Float(), tolerance, c.spec.scale) {
			continue
		}
		err := fmt.Errorf("element %d of %v is %s (bytes %x), want %s", i, c.Call.Result.Shape, format(x), a, format(y))
		if c.spec.explain != nil {
			err = fmt.Errorf("%s: %w", c.spec.explain(i), err)
		}
		return err
	}
	return nil
}

func near(got, want, tolerance, scale float64) bool {
	if math.IsNaN(want) {
		return math.IsNaN(got)
	}
	return got == want || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*(math.Abs(want)+scale)
}

func format(s tensor.Scalar) string {
	switch {
	case s.DType().IsFloat():
		return fmt.Sprint(s.Float())
	case s.DType().IsUnsigned():
		return fmt.Sprint(s.Bits())
	}
	return fmt.Sprint(s.Int())
}

// compareTheRest checks the bytes that the kernel had no right to write.
func (c *Case) compareTheRest(want image, got []byte) error {
	size := c.Kernel.Result().Size()
	result := want.buffers[want.inputs]
	for _, offset := range offsets(c.Call.Result) {
		at := result.start + offset*size
		copy(got[at:at+size], want.bytes[at:])
	}
	for _, scratch := range want.buffers[want.inputs+1:] {
		copy(got[scratch.start:scratch.end], want.bytes[scratch.start:])
	}
	for at := range got {
		if got[at] != want.bytes[at] {
			return fmt.Errorf("it wrote to byte %d, which is no element of the result: the buffers lie at %v", at, want.buffers)
		}
	}
	return nil
}
