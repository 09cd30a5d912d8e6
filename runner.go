package tenon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

// A Runner runs a [Program] in an arena of its own, one call at a time.
type Runner struct {
	program *Program

	mu       sync.Mutex
	closed   bool
	machines []machine // One for each variant that it has run.
	sink     sink
}

type machine struct {
	*vm.Machine
	variant *variant
}

// NewRunner returns a runner, which takes memory as its runs need it.
func (p *Program) NewRunner() (*Runner, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &Runner{program: p}
	p.runners[r] = struct{}{}
	return r, nil
}

// Run runs the program, and returns new tensors.
func (r *Runner) Run(ctx context.Context, inputs Values) (Values, error) {
	return r.Stream(ctx, inputs, nil, nil)
}

// RunInto runs the program, and writes each result into the tensor of that name in outputs. Where
// there is none, or it has another type, or it shares memory with an input or another result, a
// new tensor takes its place in the map. After an error, the outputs may hold anything.
//
// It allocates nothing on the Go heap, at shapes that are among the last 16 that r has run.
func (r *Runner) RunInto(ctx context.Context, inputs, outputs Values) error {
	return r.with(ctx, inputs, outputs, func(m *vm.Machine, call vm.Call) error { return m.Run(ctx, call) })
}

// Stream is like [Runner.Run], for a program that takes batches by device.infeed and emits them by
// device.outfeed. Either queue may be nil. Both are closed when the run ends, with its error.
func (r *Runner) Stream(ctx context.Context, inputs Values, infeed, outfeed *transfer.Queue) (Values, error) {
	outputs := Values{}
	err := r.with(ctx, inputs, outputs, func(m *vm.Machine, call vm.Call) error {
		call.Infeed, call.Outfeed = infeed, outfeed
		return m.Run(ctx, call)
	})
	for _, q := range []*transfer.Queue{infeed, outfeed} {
		if q != nil && err != nil {
			q.CloseWithError(err)
		} else if q != nil {
			q.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

// Profile runs the program n times, and returns how long each of its kernels took.
func (r *Runner) Profile(ctx context.Context, inputs Values, n int) (samples []vm.Sample, err error) {
	err = r.with(ctx, inputs, Values{}, func(m *vm.Machine, call vm.Call) (err error) {
		samples, err = m.Profile(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = m.Run(ctx, call)
			}
			return err
		})
		return err
	})
	return samples, err
}

// with calls f with the machine and the call for some inputs.
func (r *Runner) with(ctx context.Context, inputs, outputs Values, f func(*vm.Machine, vm.Call) error) error {
	if outputs == nil {
		return errors.New("the map of outputs is nil")
	}
	run := func() error {
		if err := r.program.checkInputs(inputs); err != nil {
			return err
		}
		m, err := r.machineFor(ctx, inputs)
		if err != nil {
			return err
		}
		defer r.sink.reset()
		r.sink.begin(m.variant, inputs, outputs)
		return f(m.Machine, vm.Call{Inputs: r.sink.inputs, Outputs: &r.sink, Group: r.program.config.group})
	}
	return r.locked(func() error { return r.program.config.step(run) })
}

func (r *Runner) locked(f func() error) error {
	if err := r.program.enter(); err != nil {
		return err
	}
	defer r.program.leave()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrClosed
	}
	return f()
}

// checkInputs refuses inputs that no variant could run. ONNX's labels assert nothing, and Relay's do.
func (p *Program) checkInputs(inputs Values) error {
	if err := p.signature.check(inputs); err != nil || p.source.model != nil {
		return err
	}
	if r, differ := p.signature.disagreement(inputs); differ {
		return p.signature.refuse("axis %d of %q has extent %d, but axis %d of %q has %d",
			r.again.index, r.again.input, r.again.in(inputs), r.first.index, r.first.input, r.first.in(inputs))
	}
	return nil
}

func (r *Runner) machineFor(ctx context.Context, inputs Values) (machine, error) {
	for _, m := range r.machines {
		if m.variant.suits(inputs) {
			return m, nil
		}
	}
	v, err := r.program.variantFor(ctx, inputs)
	if err != nil {
		return machine{}, err
	}
	m, err := v.program.NewMachine()
	if err != nil {
		return machine{}, errors.Join(err, v.release())
	}
	err = r.dropMachines(func(v *variant) bool { return v.evicted.Load() })
	r.machines = append(r.machines, machine{m, v})
	return machine{m, v}, err
}

func (r *Runner) dropMachines(unwanted func(*variant) bool) (err error) {
	r.machines = slices.DeleteFunc(r.machines, func(m machine) bool {
		drop := unwanted(m.variant)
		if drop {
			err = errors.Join(err, m.Close(), m.variant.release())
		}
		return drop
	})
	return err
}

// HeldBytes returns the memory that r keeps on devices between runs.
func (r *Runner) HeldBytes() (total int64) {
	_ = r.locked(func() error { // One that is closed holds nothing.
		for _, m := range r.machines {
			total += m.HeldBytes()
		}
		return nil
	})
	return total
}

// Trim gives back the memory that r keeps between runs.
func (r *Runner) Trim() error {
	return r.locked(func() (err error) {
		for _, m := range r.machines {
			err = errors.Join(err, m.Trim())
		}
		return err
	})
}

// Close waits for a run in progress, and frees the runner's arena.
func (r *Runner) Close() error {
	err := r.locked(func() error {
		r.closed = true
		r.program.mu.Lock()
		defer r.program.mu.Unlock()
		delete(r.program.runners, r)
		return r.dropMachines(func(*variant) bool { return true })
	})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// A sink gives a run the tensors to write its results to.
type sink struct {
	ports   []Port
	outputs Values
	inputs  []*tensor.Tensor
	given   []*tensor.Tensor // By result.
	limit   int64
}

func (s *sink) begin(v *variant, inputs, outputs Values) {
	s.ports, s.outputs, s.limit = v.signature.outputs, outputs, v.program.MemoryBytes()
	for _, port := range v.signature.inputs {
		s.inputs = append(s.inputs, inputs[port.Name])
	}
	s.given = slices.Grow(s.given, len(s.ports))[:len(s.ports)]
}

func (s *sink) reset() {
	clear(s.inputs)
	clear(s.given)
	s.outputs, s.inputs, s.given = nil, s.inputs[:0], s.given[:0]
}

// Output implements [vm.Outputs].
func (s *sink) Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	name := s.ports[i].Name
	t := cmp.Or(s.given[i], s.outputs[name])
	s.given[i] = nil
	if t == nil || t.DType() != dtype || !slices.Equal(t.Shape(), shape) || sharesMemory(t, s.inputs) || sharesMemory(t, s.given) {
		size, err := tensor.ByteSize(dtype, shape)
		if err == nil && int64(size) > s.limit {
			err = fmt.Errorf("%d bytes are more than the machine has", size)
		}
		if err == nil {
			t, err = tensor.Zeros(dtype, shape...)
		}
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", name, err)
		}
		s.outputs[name] = t
	}
	s.given[i] = t
	return t, nil
}

func sharesMemory(t *tensor.Tensor, others []*tensor.Tensor) bool {
	span := func(t *tensor.Tensor) (begin, end uintptr) {
		begin = uintptr(unsafe.Pointer(unsafe.SliceData(t.Bytes())))
		return begin, begin + uintptr(len(t.Bytes()))
	}
	begin, end := span(t)
	for _, other := range others {
		if other != nil {
			if low, high := span(other); max(low, begin) < min(high, end) {
				return true
			}
		}
	}
	return false
}
