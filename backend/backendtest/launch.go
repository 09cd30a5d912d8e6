package backendtest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/selftest"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func floats(values ...float32) []byte { return tensor.Vector(values...).Bytes() }

// adder adds two vectors of three floats.
func adder() (*kernel.Kernel, kernel.Call) {
	const d = tensor.Float32
	vector := kernel.Dense(3)
	return &kernel.Kernel{Family: kernel.Map{}, Operands: []tensor.DType{d, d}, Epilogue: kernel.Expr{
		{Op: kernel.Load, DType: d}, {Op: kernel.Load, DType: d, Args: [3]int{1}}, {Op: kernel.Add, DType: d, Args: [3]int{0, 1}},
	}}, kernel.Call{Operands: []kernel.Layout{vector, vector}, Result: vector}
}

func (f *fixture) adder() backend.Launch {
	f.Helper()
	l, err := f.device.Bind(adder())
	f.ok(err)
	return l
}

// adderBuffers makes each launch of the adder add 1, 2 and 3 to the last buffer.
func (f *fixture) adderBuffers() []backend.Buffer {
	total := f.holding(floats(0, 0, 0))
	return []backend.Buffer{f.holding(floats(1, 2, 3)), total, total}
}

func testBadBind(f *fixture) {
	k, c := adder()
	c.Operands[1] = kernel.Dense(2)
	require.Error(f, errorOf(f.device.Bind(k, c)))
	require.Error(f, errorOf(f.device.Bind(k, kernel.Call{})))
	require.Error(f, errorOf(f.device.Bind(&kernel.Kernel{}, c)))
}

func testBadLaunch(f *fixture) {
	l := f.adder()
	s := f.stream()
	good := f.adderBuffers()
	with := func(i int, b backend.Buffer) error {
		buffers := append([]backend.Buffer(nil), good...)
		buffers[i] = b
		return s.Launch(l, buffers)
	}
	short, gone := f.alloc(11), f.alloc(12)
	f.ok(f.device.Free(gone))
	f.refused(backend.ErrBounds, s.Launch(l, good[:2]), s.Launch(l, append(good, good...)), with(0, short), with(2, short))
	f.refused(backend.ErrAlignment, with(0, f.sub(f.alloc(13), 1, 12)))
	f.refused(backend.ErrFreed, with(1, gone))
	f.refused(backend.ErrForeign, with(2, f.another(backend.Options{}).alloc(12)))

	total := good[2]
	f.ok(s.Launch(l, good), s.Callback(pause), s.Launch(l, good))
	clear(good) // The stream does not keep the slice.
	f.ok(s.Wait())
	assert.Equal(f, floats(2, 4, 6), f.read(total))
}

func testLaunchError(f *fixture) {
	k := &kernel.Kernel{Family: kernel.Gather{Mode: kernel.Strict}, Operands: []tensor.DType{tensor.Uint8, tensor.Uint8}, Value: tensor.Uint8}
	lookup, err := f.device.Bind(k, kernel.Call{Operands: []kernel.Layout{kernel.Dense(3), kernel.Dense(1)}, Result: kernel.Dense(1)})
	f.ok(err)
	table := f.text("abc")
	result := f.alloc(1)
	s := f.stream()
	err = errors.Join(s.Launch(f.adder(), f.adderBuffers()), s.Launch(lookup, []backend.Buffer{table, f.text("\x03"), result}), s.Wait())

	var failed *backend.LaunchError
	require.ErrorAs(f, err, &failed)
	assert.Same(f, lookup, failed.Launch)
	assert.Equal(f, &kernel.IndexError{Index: 3, Extent: 3}, failed.Err)
	require.ErrorAs(f, s.Fill(result, 0), &failed)

	fresh := f.stream()
	f.ok(fresh.Launch(lookup, []backend.Buffer{table, f.text("\x02"), result}), fresh.Wait())
	f.holds(result, "c")
}

func testNoHeapAllocation(f *fixture) {
	l := f.adder()
	s := f.stream()
	buffers := f.adderBuffers()
	host := floats(1, 2, 3)
	a, b := buffers[0], buffers[2]
	var err error
	allocations := testing.AllocsPerRun(20, func() {
		err = errors.Join(err, s.Upload(a, host), s.Fill(b, 0), s.Fill32(b, 0), s.Copy(b, a), s.Launch(l, buffers), s.Download(host, a), s.Wait())
	})
	f.ok(err)
	assert.Zero(f, allocations)
}

func testCapture(f *fixture) {
	s := f.stream()
	c, ok := s.(backend.Capturer)
	if !ok {
		f.Skip("the device's streams do not capture")
	}
	l := f.adder()
	buffers := f.adderBuffers()
	copied := f.alloc(12)
	total := buffers[2]
	f.refused(errFirst, errorOf(c.Capture(func() error { return errors.Join(s.Launch(l, buffers), errFirst) })))
	g, err := c.Capture(func() error { return errors.Join(s.Fill(copied, 0), s.Launch(l, buffers), s.Copy(copied, total)) })
	f.ok(err, s.Wait())
	assert.Equal(f, floats(0, 0, 0), f.read(total), "captured work ran")
	f.ok(c.Replay(g), c.Replay(g), s.Wait(), g.Close())
	assert.Equal(f, floats(2, 4, 6), f.read(copied))
	f.refused(backend.ErrClosed, c.Replay(g))
	f.refused(backend.ErrForeign, c.Replay(nil))
}

func testKernels(f *fixture) {
	families := map[string][]selftest.Case{}
	tests := map[string]func(*fixture){}
	for _, c := range selftest.For(f.device, selftest.Cases()) {
		name := c.Kernel.Family.Traits().Name
		families[name] = append(families[name], c)
		tests[name] = func(f *fixture) {
			for r := range selftest.Run(f.device, families[name]) {
				if r.Err != nil {
					f.Errorf("%s, as %s: %v", r.Name, r.Launch, r.Err)
				}
			}
		}
	}
	f.each(tests)
}
