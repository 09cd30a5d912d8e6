package env

import (
	"github.com/tenon/tenon/internal/devicename"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
)

// Constraints returns the devices that a device_copy or an on_device requires of its operand and of its
// result. Each is "" if v does not say.
func Constraints(v *ir.Value) (operand, result string) {
	// Their relations have refused any device that has no name.
	if a, ok := ops.DeviceCopy.Match(v); ok {
		operand, _ = devicename.Of(a.SrcVirtualDevice)
		result, _ = devicename.Of(a.DstVirtualDevice)
	}
	if a, ok := ops.OnDevice.Match(v); ok {
		device, _ := devicename.Of(a.VirtualDevice)
		if a.ConstrainBody {
			operand = device
		}
		if a.ConstrainResult {
			result = device
		}
	}
	return operand, result
}

// Placement records where values are. Those on the program's own device need no entry.
type Placement map[*ir.Value]string

// Note records the device of v, whose operands have been noted.
func (d Placement) Note(config Env, v *ir.Value) {
	if device := deviceOf(config, v, func(operand *ir.Value) string { return d[operand] }); device != "" {
		d[v] = device
	}
}

// deviceOf returns where the result of an operator or a kernel is, given where its operands are.
func deviceOf(config Env, v *ir.Value, at func(operand *ir.Value) string) string {
	if ops.DeviceCopy.Is(v) {
		_, destination := Constraints(v)
		return config.Relative(destination)
	}
	if match.IsPure(v) || match.IsKernelCall(v) {
		for operand := range v.Operands() {
			if device := at(operand); device != "" {
				return device
			}
		}
	}
	return ""
}
