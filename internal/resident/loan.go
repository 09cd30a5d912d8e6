package resident

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

var errInUse = errors.New("the device tensor is in use: while a run writes it, neither that run nor another may take it")

// A Loan is the tensors that one run reads and writes, by the names of its inputs and outputs. Their
// mirrors stand for them in the run. A nil Loan has none.
type Loan struct {
	inputs, outputs map[string]*Tensor

	device  backend.Device
	buffers map[*tensor.Tensor]backend.Buffer // By mirror, as the device has borrowed them.
}

// NewLoan returns a loan of no tensors yet. The caller must end it.
func NewLoan() *Loan {
	return &Loan{inputs: map[string]*Tensor{}, outputs: map[string]*Tensor{}, buffers: map[*tensor.Tensor]backend.Buffer{}}
}

// AddInput takes t for reading, and returns its mirror.
func (l *Loan) AddInput(name string, t *Tensor) (*tensor.Tensor, error) {
	if !t.use.TryRLock() {
		return nil, errInUse
	}
	l.inputs[name] = t
	if t.mirror == nil {
		return nil, ErrEmpty
	}
	return t.mirror, nil
}

// AddOutput takes t for writing.
func (l *Loan) AddOutput(name string, t *Tensor) error {
	if !t.use.TryLock() {
		return errInUse
	}
	l.outputs[name] = t
	return nil
}

// End gives back the tensors. If the run has failed, it empties the outputs.
func (l *Loan) End(failed bool) {
	for _, t := range l.inputs {
		t.use.RUnlock()
	}
	for _, t := range l.outputs {
		if failed {
			t.clear()
		}
		t.use.Unlock()
	}
}

// Hollow returns the mirrors of the inputs that are on a device.
func (l *Loan) Hollow() (mirrors []*tensor.Tensor) {
	if l == nil {
		return nil
	}
	for _, t := range l.inputs {
		if t.isOnDevice() {
			mirrors = append(mirrors, t.mirror)
		}
	}
	return mirrors
}

// Outputs returns a map that has the names of the outputs.
func (l *Loan) Outputs() map[string]*tensor.Tensor {
	if l == nil {
		return nil
	}
	mirrors := map[string]*tensor.Tensor{}
	for name, t := range l.outputs {
		mirrors[name] = t.mirror
	}
	return mirrors
}

// Takes reports whether the loan has an output of that name.
func (l *Loan) Takes(name string) bool { return l != nil && l.outputs[name] != nil }

// LendTo says which device the run is on. It returns the buffers that the device is to use in place of
// mirrors, to which [Loan.Output] adds. Any input that the device cannot reach is fetched to its mirror.
func (l *Loan) LendTo(device backend.Device) (map[*tensor.Tensor]backend.Buffer, error) {
	if l == nil {
		return nil, nil
	}
	l.device = device
	for name, t := range l.inputs {
		if t.isOnDevice() && borrows(device) && t.room.name == device.Describe().Name {
			l.lend(t)
		} else if err := t.fetch(); err != nil {
			return nil, fmt.Errorf("input %q: %w", name, err)
		}
	}
	return l.buffers, nil
}

// Output makes room in an output for a result, and returns its mirror.
func (l *Loan) Output(name string, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	t := l.outputs[name]
	if err := t.reshape(l.device, dtype, shape); err != nil {
		return nil, fmt.Errorf("output %q: %w", name, err)
	}
	if t.isOnDevice() {
		l.lend(t)
	}
	return t.mirror, nil
}

func (l *Loan) lend(t *Tensor) {
	l.buffers[t.mirror] = l.device.(backend.Borrower).Borrow(t.elements)
}
