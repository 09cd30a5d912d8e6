package cpu

import (
	"math/cmplx"

	"github.com/tenon/tenon/backend/host/internal/fft"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Fourier]{Bind: (*binder).fourier, Scratch: fourierScratch})
}

const complexBytes = 16

// fourierScratch has room for the two buffers of a transform, which is computed in complex128.
func fourierScratch(f kernel.Fourier, operands []types.Shape, result types.Shape) types.Dim {
	length := operands[0][len(result)-2]
	if f.Inverse {
		length = result[len(result)-2]
	}
	room := length.Mul(types.Int(3))
	if n, known := length.Const(); known {
		room = types.Int(fft.Room(int(n)))
	}
	return room.Add(types.Int(1)).Mul(types.Int(2 * complexBytes))
}

// A transform is a [kernel.Fourier] at known shapes. A signal is a plane with a row for each sample,
// and a column for each part.
type transform struct {
	kernel.Fourier
	n, room           int
	inputs, parts     int // The rows and the columns of a signal of the data.
	outputs, outParts int
	// plan takes the signal as complex numbers, or if paired, takes each two of its real samples as one.
	plan   func(x, spare []complex128) []complex128
	paired bool
}

func (b *binder) fourier(f kernel.Fourier) {
	b.claimScratch()
	x, axis := &b.operands[0], b.result.Rank()-2
	t := &transform{Fourier: f, inputs: x.Shape[axis], parts: x.Shape[axis+1], outputs: b.result.Shape[axis], outParts: b.result.Shape[axis+1]}
	t.n = max(t.inputs, t.outputs)
	if t.inputs == 0 { // Its one frequency is that of a single 0.
		t.n = 1
	}
	givesReals := f.Inverse && f.OneSided
	t.paired = t.parts == 1 && t.inputs == t.n && t.n%2 == 0 && !givesReals
	if t.paired {
		t.plan, t.room = fft.NewReal(t.n).Transform, fft.Room(t.n/2)+1
	} else {
		t.plan, t.room = fft.New(t.n).Transform, fft.Room(t.n)
	}
	run := transformSignal[float32]
	if x.DType == tensor.Float64 {
		run = transformSignal[float64]
	}
	signals, results := x.Walk(view.Axes(axis)), b.result.Walk(view.Axes(axis))
	b.loop(x.Count(view.Axes(axis)), 30*t.n, func(w *worker, i int) {
		src := view.Plane{Addr: x.Addr.Plus(signals.Offset(i)), Row: x.Strides[axis], Col: x.Strides[axis+1]}
		dst := view.Plane{Addr: b.result.Addr.Plus(results.Offset(i)), Row: b.result.Strides[axis], Col: b.result.Strides[axis+1]}
		run(t, dst, src, view.Slice[complex128](b.scratchOf(w), 2*t.room))
	})
}

// transformSignal does an inverse as the conjugate of the transform of the conjugate.
func transformSignal[T float32 | float64](t *transform, dst, src view.Plane, scratch []complex128) {
	sign, scale := 1.0, 1.0
	if t.Inverse {
		sign, scale = -1, 1/float64(t.n)
	}
	x := scratch[:t.room]
	part := func(row, col int) float64 { return float64(*view.At[T](src.From(row, col).Addr)) }
	switch {
	case t.paired:
		for i := range t.n / 2 {
			x[i] = complex(part(2*i, 0), part(2*i+1, 0))
		}
	case t.parts == 2:
		for i := range t.inputs {
			x[i] = complex(part(i, 0), sign*part(i, 1))
		}
	default:
		for i := range t.inputs {
			x[i] = complex(part(i, 0), 0)
		}
	}
	if t.inputs == 0 {
		x[0] = 0
	} else if !t.paired {
		mirror(x[:t.n], t.inputs)
	}
	y := t.plan(x, scratch[t.room:])
	for i := range t.outputs {
		var z complex128
		if i < len(y) {
			z = y[i]
		} else { // Only half the spectrum of a real signal was computed.
			z = cmplx.Conj(y[t.n-i])
		}
		*view.At[T](dst.From(i, 0).Addr) = T(scale * real(z))
		if t.outParts == 2 {
			*view.At[T](dst.From(i, 1).Addr) = T(sign * scale * imag(z))
		}
	}
}

// mirror completes the spectrum of a real signal, of which the given number of frequencies are there.
func mirror(spectrum []complex128, given int) {
	for i := given; i < len(spectrum); i++ {
		spectrum[i] = cmplx.Conj(spectrum[len(spectrum)-i])
	}
}
