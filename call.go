package tenon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/admission"
	"github.com/tenon/tenon/internal/resident"
	"github.com/tenon/tenon/internal/variants"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

// This file is the path of every run. Package variants checks the inputs and chooses an executable for
// them. Package admission finds an arena for it, and has the VM run it there. The VM asks a sink for the
// tensors to write its results to.

// A request is what one run is given.
type request struct {
	inputs, outputs Values
	infeed, outfeed *transfer.Queue
	loan            *resident.Loan                   // Nil unless some inputs or outputs are device tensors.
	state           *vm.State                        // Nil outside a session.
	drive           func(*vm.Machine, vm.Call) error // Called in place of the machine's Run, unless nil.
}

// A call carries out requests, one at a time. It keeps its slices, so that later ones allocate nothing.
type call struct {
	inputs variants.Inputs
	sink   sink
	random *tensor.Tensor // The state of the generator, once a run has needed it.
}

// run carries out a request in a runner's slot or, if that is nil, in a shared one. In a group, the run
// is one step of it, so that the other ranks hear of any error.
func (c *call) run(ctx context.Context, r *resources, slot *admission.Slot, q request) error {
	return asStep(r.group, func() error {
		defer c.reset()
		c.inputs.Hollow = q.loan.Hollow()
		variant, err := r.variants.Select(ctx, q.inputs, q.state, &c.inputs)
		if err != nil {
			return err
		}
		err = c.runVariant(ctx, r, slot, variant, q)
		if failure := variant.Release(); failure != nil {
			return errors.Join(err, failure)
		}
		return err
	})
}

func (c *call) runVariant(ctx context.Context, r *resources, slot *admission.Slot, variant *variants.Variant, q request) error {
	if err := variant.CheckOutputs(q.outputs); err != nil {
		return err
	}
	if err := variant.CheckOutputs(q.loan.Outputs()); err != nil {
		return err
	}
	onDevice, err := q.loan.LendTo(variant.Program().Device())
	if err != nil {
		return err
	}
	if q.state != nil { // This may wait for room under the cap, so it cannot be left to the run.
		if err := q.state.Prepare(variant.Program()); err != nil {
			return err
		}
	}
	if variant.Draws() {
		c.random = r.random.Next(c.random)
		c.inputs.Tensors = append(c.inputs.Tensors, c.random)
	}
	c.sink.begin(ctx, variant.Outputs(), c.inputs.Given, q)
	run := admission.Request{
		Executable: variant,
		Call: vm.Call{
			Inputs: c.inputs.Tensors, Outputs: &c.sink, OnDevice: onDevice,
			State: q.state, Infeed: q.infeed, Outfeed: q.outfeed, Group: r.group,
		},
		Drive: q.drive,
	}
	if r.pool.Capped() {
		run.LeastBytes = variant.LeastBytes(&c.inputs)
	}
	return c.inputs.Explain(r.pool.Run(ctx, slot, run))
}

// reset lets go of all that belongs to the caller.
func (c *call) reset() {
	c.inputs.Reset()
	c.inputs.Hollow = nil
	clear(c.sink.given)
	c.sink = sink{given: c.sink.given[:0]}
}

// asStep calls f as one step of a group, unless that is nil.
func asStep(group *collective.Executor, f func() error) error {
	if group == nil {
		return f()
	}
	if err := group.Begin(); err != nil {
		return err
	}
	err := f()
	group.End(err)
	return err
}

// A sink gives a run the tensors to write its results to: the caller's own where they will do, and
// otherwise new ones, which it adds to the caller's map.
type sink struct {
	ctx     context.Context // The run's.
	ports   []variants.Port
	inputs  []*tensor.Tensor
	outputs Values
	loan    *resident.Loan
	given   []*tensor.Tensor // By result.
}

func (s *sink) begin(ctx context.Context, ports []variants.Port, inputs []*tensor.Tensor, q request) {
	given := slices.Grow(s.given, len(ports))[:len(ports)]
	*s = sink{ctx: ctx, ports: ports, inputs: inputs, outputs: q.outputs, loan: q.loan, given: given}
}

// Output implements [vm.Outputs].
func (s *sink) Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	name := s.ports[i].Name
	if s.loan.Takes(name) {
		return s.loan.Output(name, dtype, shape)
	}
	t := cmp.Or(s.given[i], s.outputs[name])
	s.given[i] = nil
	if t == nil || t.DType() != dtype || !slices.Equal(t.Shape(), shape) || sharesMemory(t, s.inputs) || sharesMemory(t, s.given) {
		var err error
		if t, err = s.allocate(name, dtype, shape); err != nil {
			return nil, err
		}
		s.outputs[name] = t
	}
	s.given[i] = t
	return t, nil
}

// allocate returns a new result. Go cannot be interrupted while it clears memory, so a large one is
// made on another goroutine, which a cancelled run leaves behind.
func (s *sink) allocate(name string, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	const large = 4 << 20 // Clearing this takes about a millisecond.
	size, err := tensor.ByteSize(dtype, shape)
	switch {
	case err != nil:
		return nil, fmt.Errorf("output %q: %w", name, err)
	case size < large || s.ctx.Done() == nil:
		return tensor.Zeros(dtype, shape...)
	}
	return zerosUntil(s.ctx, dtype, slices.Clone(shape))
}

func zerosUntil(ctx context.Context, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	var t *tensor.Tensor
	made := make(chan error, 1)
	go func() {
		var err error
		t, err = tensor.Zeros(dtype, shape...)
		made <- err
	}()
	select {
	case err := <-made:
		return t, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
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
