package tenon

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/tenon/tenon/internal/resident"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

// A DeviceTensor keeps an output in its device's memory, for later runs of any program to read: see
// [Exchange]. The zero DeviceTensor is empty. It takes the type of each result that is written to it, and
// reuses its memory where that is large enough.
//
// It outlives the program that wrote it, and counts against no program's cap. Any number of runs may read
// it at once. One that is dropped without [DeviceTensor.Close] is freed after the garbage collector finds that.
type DeviceTensor struct{ kept resident.Tensor }

// Type returns the dtype and the shape of what t holds, which are zero if it is empty.
func (t *DeviceTensor) Type() (tensor.DType, []int) { return t.kept.Type() }

// Read returns a copy of t on the host.
func (t *DeviceTensor) Read() (*tensor.Tensor, error) { return t.kept.Read() }

// Close waits for the runs that use t, frees its memory, and leaves it empty.
func (t *DeviceTensor) Close() error { return t.kept.Close() }

// DeviceValues are device tensors, named as [Values] are.
type DeviceValues map[string]*DeviceTensor

// An Exchange is what a run reads and writes, where some of that stays on the device.
type Exchange struct {
	// Inputs and Outputs are on the host, and are as in [Runner.RunInto]. If Outputs is nil, only
	// the DeviceOutputs are kept.
	Inputs, Outputs Values
	// DeviceInputs are further inputs. One that is on another device than the program goes through the host.
	DeviceInputs DeviceValues
	// DeviceOutputs take the outputs that they name. None may be an input too. After an error, each is empty or as it was.
	DeviceOutputs DeviceValues
}

// Exchange runs the program, with inputs and outputs of which some are on the device.
func (r *Runner) Exchange(ctx context.Context, x Exchange) error { return r.exchange(ctx, x, nil) }

// Exchange runs one step as [Runner.Exchange] does.
func (s *Session) Exchange(ctx context.Context, x Exchange) error {
	return s.runner.exchange(ctx, x, s.state)
}

func (r *Runner) exchange(ctx context.Context, x Exchange, state *vm.State) (err error) {
	q := request{inputs: Values{}, outputs: x.Outputs, loan: resident.NewLoan(), state: state}
	defer func() { q.loan.End(err != nil) }()
	maps.Copy(q.inputs, x.Inputs)
	if q.outputs == nil {
		q.outputs = Values{}
	}
	if err := x.lend(q); err != nil {
		return asStep(r.program.group, func() error { return err }) // The other ranks must hear of it.
	}
	return r.run(ctx, q)
}

// lend adds the device tensors to a request.
func (x Exchange) lend(q request) error {
	for name, t := range x.DeviceInputs {
		err := checkEntry(name, t, x.Inputs)
		if err == nil {
			q.inputs[name], err = q.loan.AddInput(name, &t.kept)
		}
		if err != nil {
			return fmt.Errorf("%w: input %q: %w", ErrInput, name, err)
		}
	}
	for name, t := range x.DeviceOutputs {
		err := checkEntry(name, t, x.Outputs)
		if err == nil {
			err = q.loan.AddOutput(name, &t.kept)
		}
		if err != nil {
			return fmt.Errorf("%w: output %q: %w", ErrInput, name, err)
		}
	}
	return nil
}

// checkEntry refuses a device tensor that is nil, or whose name is among the values on the host.
func checkEntry(name string, t *DeviceTensor, onHost Values) error {
	if t == nil {
		return errors.New("the device tensor is nil")
	}
	if _, twice := onHost[name]; twice {
		return errors.New("it is named both on the host and on the device")
	}
	return nil
}
