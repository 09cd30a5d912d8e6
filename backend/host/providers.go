package host

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/provider"
	"github.com/tenon/tenon/tensor"
)

func init() {
	provider.BLASes.Register(kind, provider.KernelBLAS)
	provider.FFTs.Register(kind, func(backend.Device) (provider.FFT, error) { return transformer{}, nil })
	provider.RNGs.Register(kind, func(backend.Device) (provider.RNG, error) { return &rng{}, nil })
}

// compute queues Go code that works on buffers.
func compute(on backend.Stream, f func(), buffers ...backend.Buffer) error {
	s, ok := on.(*stream)
	if !ok {
		return fmt.Errorf("the stream cannot be used here: %w", backend.ErrForeign)
	}
	for _, b := range buffers {
		if err := s.ledger.Check(b); err != nil {
			return err
		}
	}
	return s.callback(func() error { f(); return nil }, buffers...)
}

type transformer struct{}

func (transformer) Transform(s backend.Stream, t provider.Transform, dst, src backend.Buffer) error {
	if err := t.Check(dst, src); err != nil {
		return err
	}
	shape := slices.Clone(t.Shape)
	size := t.DType.Size()
	return compute(s, func() {
		in, out := src.Bytes(), dst.Bytes()
		data := make([]complex128, len(in)/(2*size))
		for i := range data {
			data[i] = complex(tensor.LoadScalar(t.DType, in[2*i*size:]).Float(), tensor.LoadScalar(t.DType, in[(2*i+1)*size:]).Float())
		}
		fourier(data, shape, t.Inverse)
		for i, z := range data {
			tensor.FloatScalar(t.DType, real(z)).Store(out[2*i*size:])
			tensor.FloatScalar(t.DType, imag(z)).Store(out[(2*i+1)*size:])
		}
	}, dst, src)
}

func (transformer) Close() error { return nil }

// An rng gives each fill a generator of its own when it is queued, so the order in which the
// streams run does not matter.
type rng struct{ seeds rand.PCG }

func (r *rng) Seed(seed uint64) error {
	r.seeds.Seed(0, seed)
	return nil
}

func (r *rng) Fill(s backend.Stream, d provider.Distribution, dst backend.Buffer) error {
	if err := d.Check(dst); err != nil {
		return err
	}
	source := rand.New(rand.NewPCG(r.seeds.Uint64(), r.seeds.Uint64()))
	return compute(s, func() {
		for element := range slices.Chunk(dst.Bytes(), d.DType.Size()) {
			tensor.FloatScalar(d.DType, draw(source, d)).Store(element)
		}
	}, dst)
}

func draw(source *rand.Rand, d provider.Distribution) float64 {
	switch {
	case d.Normal:
		return d.Mean + d.Deviation*source.NormFloat64()
	case d.DType == tensor.Float32:
		return float64(source.Float32()) // A float64 might round up to 1.
	}
	return source.Float64()
}

func (*rng) Close() error { return nil }
