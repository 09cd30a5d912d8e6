// Package devicename reads the device that an attribute of on_device or device_copy names.
package devicename

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/ir"
)

// The values of a VirtualDevice's device_type, which are DLPack's.
const (
	deviceUnset = -1
	deviceHost  = 1
	deviceCUDA  = 2
)

// Of returns the name of a virtual device, such as "host" or "cuda:0", or "" if it is
// not set. The literal is such a name, or one of TVM's VirtualDevice records.
func Of(device ir.Literal) (string, error) {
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
