package env

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Targets finds the target of the device that runs each operator, once place has settled that.
type Targets struct {
	config   Env
	split    bool // Whether the module copies anything between devices.
	devices  map[*ir.Value]string
	byDevice map[string]*backend.Target
}

// NewTargets returns the targets for m. They serve the values that a pass then adds too.
func NewTargets(m *ir.Module, config Env) *Targets {
	t := &Targets{
		config: config, split: match.Applies(m, ops.DeviceCopy.Operator),
		devices: map[*ir.Value]string{}, byDevice: map[string]*backend.Target{},
	}
	if t.split { // Asking in the order of evaluation keeps the recursion in device shallow.
		for _, def := range m.Defs {
			for v := range def.Fn.Body.Walk() {
				t.device(v)
			}
		}
	}
	return t
}

// Of returns the target of the device that computes v.
func (t *Targets) Of(v *ir.Value) *backend.Target {
	device := t.device(v)
	if t.byDevice[device] == nil {
		t.byDevice[device] = new(t.config.Target(device))
	}
	return t.byDevice[device]
}

func (t *Targets) device(v *ir.Value) string {
	if !t.split {
		return ""
	}
	device, known := t.devices[v]
	if !known {
		device = deviceOf(t.config, v, t.device)
		t.devices[v] = device
	}
	return device
}

// ProductOf describes v, a matrix product or a convolution, to a target.
func ProductOf(v *ir.Value, constantWeights bool) backend.Product {
	typeOf := func(v *ir.Value) types.Tensor { return v.Type.(types.Tensor) }
	return backend.Product{
		Family: v.Family(), Data: typeOf(v.Args[0]), Weights: typeOf(v.Args[1]), Value: typeOf(v),
		Constant: constantWeights, Repeated: ops.ViewBroadcast.Is(v.Args[1]),
	}
}
