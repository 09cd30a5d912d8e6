package cuda

import (
	"fmt"
	"os"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/provider"
	"github.com/tenon/tenon/tensor"
)

func init() { provider.BLASes.Register(kind, openBLAS) }

// blas is cuBLAS for float32 and float64, and the device's own kernels for the rest.
type blas struct {
	device  *device
	kernels provider.BLAS

	mu     sync.Mutex // Held while the handle is in use.
	handle cu.BLAS
	closed bool
}

func openBLAS(on backend.Device) (provider.BLAS, error) {
	kernels, err := provider.KernelBLAS(on)
	d, ok := on.(*device)
	if err != nil || !ok { // It is wrapped, and so are its streams.
		return kernels, err
	}
	if err := cu.LoadBLAS(); err != nil {
		if os.Getenv("TENON_CUDA_BLAS") != "" {
			return nil, err
		}
		return kernels, nil
	}
	b := &blas{device: d, kernels: kernels}
	err = d.adopt(b, func() error {
		return outsideCapture(d.context, func() (err error) { b.handle, err = cu.NewBLAS(); return err })
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (b *blas) Gemm(on backend.Stream, g provider.Gemm) error {
	s, ok := on.(*stream)
	if !ok || s.device != b.device {
		return foreign("stream")
	}
	if err := g.Check(); err != nil {
		return err
	}
	// cuBLAS does not read A or B if Alpha is 0, and so would lose a NaN.
	if g.DType != tensor.Float32 && g.DType != tensor.Float64 || g.Batch*g.M*g.N*g.K == 0 || g.Alpha == 0 {
		return b.kernels.Gemm(s, g)
	}
	buffers := []backend.Buffer{g.A.Data, g.B.Data, g.C.Data}
	for _, buffer := range buffers {
		if err := b.device.ledger.Check(buffer); err != nil {
			return err
		}
		if buffer.Addr()%uint64(g.DType.Size()) != 0 {
			return fmt.Errorf("gemm: %w: %v at address %#x", backend.ErrAlignment, g.DType, buffer.Addr())
		}
	}
	if queued, err := b.queue(s, columnMajor(g), buffers); queued {
		return err
	}
	return b.kernels.Gemm(s, g)
}

// queue calls cuBLAS, if the stream hands its work straight to the driver.
func (b *blas) queue(s *stream, g cu.Gemm, buffers []backend.Buffer) (queued bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	err = s.refusal()
	switch {
	case err != nil:
		return true, err
	case b.closed:
		return true, fmt.Errorf("the BLAS provider is %w", backend.ErrClosed)
	case s.draining || s.capture != nil:
		return false, nil
	}
	return true, s.submit(task{kind: calling, buffers: buffers, call: func(on cu.Stream) error { return b.handle.Gemm(on, g) }})
}

// columnMajor restates g for cuBLAS. A row-major C is a column-major transpose(B) * transpose(A).
func columnMajor(g provider.Gemm) cu.Gemm {
	matrix := func(m provider.Matrix) cu.Matrix {
		return cu.Matrix{Addr: m.Data.Addr(), Transposed: m.ColumnMajor != g.C.ColumnMajor, Leading: m.Leading, Stride: m.BatchStride}
	}
	out := cu.Gemm{
		Double: g.DType == tensor.Float64, Batch: g.Batch, M: g.M, N: g.N, K: g.K, Alpha: g.Alpha, Beta: g.Beta,
		A: matrix(g.A), B: matrix(g.B), C: matrix(g.C),
	}
	if !g.C.ColumnMajor {
		out.M, out.N = out.N, out.M
		out.A, out.B = out.B, out.A
	}
	return out
}

func (b *blas) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	return b.device.disown(b, func() error { return outsideCapture(b.device.context, b.handle.Destroy) })
}
