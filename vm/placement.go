package vm

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
)

// The methods in this file find the device of a storage, and so of the kernels that write to it.

// device returns the index of the device that a storage, or a tensor in it, is on.
func (c *compiler) device(v *ir.Value) int {
	name := c.deviceName(v, nil)
	if !slices.Contains(c.exe.devices, name) {
		c.exe.devices = append(c.exe.devices, name)
	}
	return slices.Index(c.exe.devices, name)
}

// A branchPart is a branch's result, or the field of it that some projections reach.
type branchPart struct {
	branch *ir.Value
	path   string
}

// deviceName follows a value back to the storage that it is in, and returns that one's device. The fields
// are projections still to be applied to v, the last one first. Whatever cannot be followed is on the
// program's own device.
func (c *compiler) deviceName(v *ir.Value, fields []int) string {
	for {
		project, projects := v.Expr.(ir.Project)
		_, isIf := v.Expr.(*ir.If)
		last := len(fields) - 1
		switch {
		case projects:
			fields = append(slices.Clip(fields), project.Index)
			v = v.Args[0]
		case v.Expr == ir.Tuple{} && last >= 0:
			v = v.Args[fields[last]]
			fields = fields[:last]
		case v.Expr == ir.Alias{}, memory.View.Is(v), memory.AllocTensor.Is(v):
			v = v.Args[0]
		case isIf, isMatch(v):
			return c.commonDevice(v, fields)
		default:
			a, _ := memory.AllocStorage.Match(v)
			return a.Device
		}
	}
}

// commonDevice is deviceName for a branch. If its arms disagree, the answer is the program's own device.
func (c *compiler) commonDevice(branch *ir.Value, fields []int) string {
	part := branchPart{branch, fmt.Sprint(fields)}
	device, known := c.branchDevices[part]
	if known {
		return device
	}
	for i, arm := range branch.Blocks() {
		own := c.deviceName(arm.Result, fields)
		if i > 0 && own != device {
			device = ""
			break
		}
		device = own
	}
	c.branchDevices[part] = device
	return device
}
