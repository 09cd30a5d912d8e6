package ops

import (
	"github.com/tenon/tenon/internal/devicename"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// OnDeviceAttrs are the attributes of [OnDevice].
type OnDeviceAttrs struct {
	VirtualDevice   ir.Literal // A name, such as "cuda:0", or a VirtualDevice record.
	ConstrainResult bool       // The result stays on the device.
	ConstrainBody   bool       // The operand is computed on the device.
}

// OnDevice is its operand, with a constraint for the pass that places values.
var OnDevice = ir.Define(ir.OpDef[OnDeviceAttrs]{
	Name:      "on_device",
	Doc:       "The same value, constrained to a device.",
	Operands:  []string{"body"},
	Defaults:  OnDeviceAttrs{ConstrainBody: true},
	KeepsType: true,
	Relation: func(c *ir.Checker, a OnDeviceAttrs, args []*ir.Value) types.Type {
		return checkDevices(c, args[0], a.VirtualDevice)
	},
})

// DeviceCopyAttrs are the attributes of [DeviceCopy].
type DeviceCopyAttrs struct {
	SrcVirtualDevice, DstVirtualDevice ir.Literal // Each is as in [OnDeviceAttrs].
}

// DeviceCopy moves a value between devices.
var DeviceCopy = ir.Define(ir.OpDef[DeviceCopyAttrs]{
	Name:      "device_copy",
	Doc:       "The same value on another device. Within one device it copies nothing.",
	Operands:  []string{"data"},
	KeepsType: true,
	Relation: func(c *ir.Checker, a DeviceCopyAttrs, args []*ir.Value) types.Type {
		return checkDevices(c, args[0], a.SrcVirtualDevice, a.DstVirtualDevice)
	},
})

func checkDevices(c *ir.Checker, v *ir.Value, devices ...ir.Literal) types.Type {
	for _, device := range devices {
		if _, err := devicename.Of(device); err != nil {
			c.Failf("%w", err)
		}
	}
	return v.Type
}
