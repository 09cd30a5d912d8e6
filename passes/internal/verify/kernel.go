package verify

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// checkWithDevice asks the device of a vm.invoke whether it runs the kernel, and with how much scratch.
// If the scratch cannot be proved to be enough at every size, it adds a step that compares numbers.
func (t *tracer) checkWithDevice(invoke *ir.Value, fn *ir.Function, device string) error {
	config := t.options.Env
	if !t.options.Kernels || config.Open == nil || fn == nil {
		return nil
	}
	k := fused.Describe(fn)
	if k == nil {
		return nil // The VM refuses a function that is not exactly one kernel.
	}
	if err := t.target(device).Check(&k.Kernel); err != nil {
		return invoke.Span.Errorf("device %s cannot run %v: %w", config.Absolute(device), &k.Kernel, err)
	}
	if !t.options.Scratch {
		return nil
	}
	opened, err := config.Open(device)
	if err != nil {
		return invoke.Span.Errorf("%w", err)
	}
	s := scratchCheck{span: invoke.Span, device: opened, kernel: k, result: invoke.Args[2].Args[0].Shape()}
	s.operands = make([]types.Shape, len(k.Params))
	for i, param := range k.Params {
		s.operands[i] = invoke.Args[1].Args[param].Shape()
	}
	if len(invoke.Args) > 3 && len(invoke.Args[3].Args) > 0 {
		s.given = invoke.Args[3].Args[0].Shape().Len()
	}
	needed := opened.Scratch(&k.Kernel, s.operands, s.result)
	// A band changes the kernel's padding, so only numbers can say what such a kernel needs.
	if len(k.Band) > 0 || needed != s.given && !needed.AtMost(s.given) {
		t.add(new(s))
	}
	return nil
}

func (v *verifier) target(device string) backend.Target {
	target, known := v.targets[device]
	if !known {
		target = v.options.Env.Target(device)
		v.targets[device] = target
	}
	return target
}

// A scratchCheck is a step that compares a kernel's scratch with what its device asks for.
type scratchCheck struct {
	span     ir.Span
	device   backend.Device
	kernel   *fused.Kernel
	operands []types.Shape
	result   types.Shape
	given    types.Dim // In bytes.
}

func (s *scratchCheck) replay(r *replay) error {
	known := true
	number := func(d types.Dim) int {
		n, ok, _ := r.eval(d) // The tensor's own definition reports an overflow.
		known = known && ok
		return int(n)
	}
	numbers := func(dims []types.Dim) []int {
		values := make([]int, len(dims))
		for i, d := range dims {
			values[i] = number(d)
		}
		return values
	}
	operands := make([]types.Shape, len(s.operands))
	for i, shape := range s.operands {
		operands[i] = types.Ints(numbers(shape)...)
	}
	result := types.Ints(numbers(s.result)...)
	k := s.kernel.At(numbers(s.kernel.Band))
	given := number(s.given)
	if !known {
		return nil
	}
	needed := number(s.device.Scratch(k, operands, result))
	if !known || needed <= given {
		return nil
	}
	atEverySize := func(less func(a, b types.Dim) bool) bool {
		return len(s.kernel.Band) == 0 && less(s.given, s.device.Scratch(k, s.operands, s.result))
	}
	return faultf(s.span, atEverySize, "the kernel needs %d bytes of scratch on %s, and is given %d", needed, s.device.Describe().Name, given)
}
