package ops

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// OnDeviceAttrs are the attributes of [OnDevice].
type OnDeviceAttrs struct {
	VirtualDevice   ir.Literal // As [DeviceName] reads it.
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
	SrcVirtualDevice, DstVirtualDevice ir.Literal // As [DeviceName] reads them.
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
		if _, err := DeviceName(device); err != nil {
			c.Failf("%w", err)
		}
	}
	return v.Type
}

// The values of a VirtualDevice's device_type, which are DLPack's.
const (
	deviceUnset = -1
	deviceHost  = 1
	deviceCUDA  = 2
)

// DeviceName returns the name of a virtual device, such as "host" or "cuda:0", or "" if it is
// not set. The literal is such a name, or one of TVM's VirtualDevice records.
func DeviceName(device ir.Literal) (string, error) {
	switch device := device.(type) {
	case nil, ir.None:
		return "", nil
	case ir.Text:
		if device == "cuda" {
			return "cuda:0", nil
		}
		return string(device), nil
	case ir.Record:
		return recordedDevice(device.Fields)
	case ir.Meta:
		return "", fmt.Errorf("meta[%s][%d] is not in the file's metadata", device.Key, device.Index)
	}
	return "", errors.New(`a device must be a name, such as "cuda:0", or a VirtualDevice`)
}

func recordedDevice(fields ir.Attrs) (string, error) {
	values := map[string]int64{"device_type": deviceUnset}
	for _, f := range fields {
		if name := strings.TrimSuffix(f.Name, "_int"); name == "device_type" || name == "virtual_device_id" {
			var ok bool
			if values[name], ok = ir.Integer(f.Value); !ok {
				return "", fmt.Errorf("a device's %s must be an integer", f.Name)
			}
		}
	}
	switch kind := values["device_type"]; kind {
	case deviceUnset, 0:
		return "", nil
	case deviceHost:
		return "host", nil
	case deviceCUDA:
		return fmt.Sprintf("cuda:%d", max(values["virtual_device_id"], 0)), nil
	default:
		return "", fmt.Errorf("device type %d is not supported: the host is %d, and CUDA is %d", kind, deviceHost, deviceCUDA)
	}
}
