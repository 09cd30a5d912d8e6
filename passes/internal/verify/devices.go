package verify

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
)

// This file works out which device each tensor is on, and checks that it is used there. None of it
// runs until the tracer has met a storage on a device other than the program's own.

// ownDevice is the name of the program's own device.
const ownDevice = ""

// A residence says where a value is. The zero residence suits any device. It is that of a constant
// or a weight, which every device can read, and of an operator's result that is not lowered yet.
type residence struct {
	devices []string    // Each device that it may be on. There are several only after a branch.
	fields  []residence // Set instead for a tuple whose fields are known apart.
}

func (r residence) field(i int) residence {
	if r.fields == nil {
		return r
	}
	return r.fields[i]
}

// all returns the devices that any part of the value may be on, in order and without repeats.
func (r residence) all() []string {
	devices := slices.Clone(r.devices)
	for _, field := range r.fields {
		devices = append(devices, field.all()...)
	}
	slices.Sort(devices)
	return slices.Compact(devices)
}

// or returns the residence of a value that is either of two.
func (r residence) or(other residence) residence {
	fields := make([]residence, max(len(r.fields), len(other.fields)))
	if len(fields) == 0 {
		return residence{devices: residence{devices: slices.Concat(r.devices, other.devices)}.all()}
	}
	for i := range fields {
		fields[i] = r.field(i).or(other.field(i))
	}
	return residence{fields: fields}
}

// storageDevice returns the device of a memory.alloc_storage.
func (v *verifier) storageDevice(storage *ir.Value) string {
	a, _ := memory.AllocStorage.Match(storage)
	return v.options.Env.Relative(a.Device)
}

func (v *verifier) residenceOf(x *ir.Value) residence {
	r, known := v.residences[x]
	if !known {
		r = v.findResidence(x)
		v.residences[x] = r
	}
	return r
}

func (v *verifier) findResidence(x *ir.Value) (r residence) {
	switch e := x.Expr.(type) {
	case ir.Const:
		return residence{}
	case ir.Alias:
		return v.residenceOf(x.Args[0])
	case ir.Project:
		return v.residenceOf(x.Args[0]).field(e.Index)
	case ir.Tuple:
		for _, field := range x.Args {
			r.fields = append(r.fields, v.residenceOf(field))
		}
		return r
	case *ir.If, *ir.Match:
		for _, arm := range x.Blocks() {
			r = r.or(v.residenceOf(arm.Result))
		}
		return r
	case *ir.Apply:
		return v.residenceOfResult(x)
	case ir.Call:
		callee, global := x.Args[0].Expr.(ir.Global)
		if match.IsKernelCall(x) || global && v.globals()[callee.Name].Attrs.Flag(ir.AttrOnce) {
			return residence{}
		}
	}
	return residence{devices: []string{ownDevice}}
}

// residenceOfResult returns where an operator leaves its result.
func (v *verifier) residenceOfResult(x *ir.Value) residence {
	switch {
	case memory.AllocStorage.Is(x):
		return residence{devices: []string{v.storageDevice(x)}}
	case memory.Result.Is(x), ops.ShapeValue.Is(x):
		return residence{devices: []string{ownDevice}}
	case memory.AllocTensor.Is(x), memory.View.Is(x):
		return v.residenceOf(x.Args[0])
	}
	return residence{}
}

// deviceOfKernel returns the device that runs a vm.invoke, which is that of its first result. It is an
// error if any of its tensors may be on another.
func (t *tracer) deviceOfKernel(invoke *ir.Value) (string, error) {
	if !t.split || len(invoke.Args[2].Args) == 0 {
		return ownDevice, nil
	}
	result := invoke.Args[2].Args[0]
	devices := t.residenceOf(result).all()
	if len(devices) == 0 {
		return ownDevice, nil // It is not a tensor of the dialect, and cannot be written.
	}
	device := devices[0]
	// An earlier release ran a program until it came to such a kernel, which it might never do.
	alwaysRuns := t.def != nil && t.def.Name == ir.Main && len(t.path) == 0
	for _, tuple := range invoke.Args[1:] {
		for _, x := range tuple.Args {
			others := t.residenceOf(x).all()
			if t.options.Stored && (!alwaysRuns || len(devices) > 1 || len(others) > 1) {
				continue
			}
			if other, found := otherThan(device, others); found {
				return "", invoke.Span.Errorf("%s may be on %s, but the kernel writes %s on %s: a kernel's tensors must be on one device, and vm.copy moves them",
					name(x), t.options.Env.Absolute(other), name(result), t.options.Env.Absolute(device))
			}
		}
	}
	return device, nil
}

// checkOnOwnDevice checks values that leave the function: its result, or the operands of a call, of a
// constructor or of a reference. Whatever receives them takes them to be on the program's own device.
func (t *tracer) checkOnOwnDevice(at ir.Span, values ...*ir.Value) error {
	if !t.split || t.options.Stored {
		return nil
	}
	for _, x := range values {
		for leaf := range x.Leaves() {
			if other, found := otherThan(ownDevice, t.residenceOf(leaf).all()); found {
				return at.Errorf("%s may be on %s, but what leaves a function must be on the program's own device, %s: vm.copy moves it",
					name(leaf), other, t.options.Env.Absolute(ownDevice))
			}
		}
	}
	return nil
}

func otherThan(device string, devices []string) (other string, found bool) {
	i := slices.IndexFunc(devices, func(d string) bool { return d != device })
	if i < 0 {
		return "", false
	}
	return devices[i], true
}
