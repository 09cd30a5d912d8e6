package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// place settles where each operator runs, and makes every move between devices a device_copy.
//
// on_device places its operand, and device_copy places its operand on the source. An operator that
// neither places runs where the last reader of its result is placed, or else follows an operand
// that a copy, or constrain_result, has put on another device. Parameters, results, and whatever enters a
// call or a data structure are on the program's own device. Constants are on all of them.
//
// Afterwards an operator's device is that of its operands, which is how later passes read it.
func place(m *ir.Module, config Config) error {
	wanted, constrained := map[*ir.Value]string{}, false
	for _, def := range m.Defs {
		for _, v := range slices.Backward(slices.Collect(def.Fn.Body.Walk())) {
			config.passWish(v, wanted)
			constrained = constrained || ops.OnDevice.Is(v) || ops.DeviceCopy.Is(v)
		}
	}
	if !constrained {
		return nil
	}
	p := placer{Config: config, wanted: wanted, at: devices{}, constant: constants{}, loose: map[*ir.Value]bool{}}
	return ir.Rewrite(m, p.rule)
}

// constraints returns where v wants its operand and its result, or "" where it does not say.
func constraints(v *ir.Value) (operand, result string) {
	// Their relations have refused any device that has no name.
	if a, ok := ops.DeviceCopy.Match(v); ok {
		operand, _ = ops.DeviceName(a.SrcVirtualDevice)
		result, _ = ops.DeviceName(a.DstVirtualDevice)
	}
	if a, ok := ops.OnDevice.Match(v); ok {
		device, _ := ops.DeviceName(a.VirtualDevice)
		if a.ConstrainBody {
			operand = device
		}
		if a.ConstrainResult {
			result = device
		}
	}
	return operand, result
}

// passWish tells the operands of v where they are wanted.
func (c Config) passWish(v *ir.Value, wanted map[*ir.Value]string) {
	device, wishes := wanted[v]
	source, _ := constraints(v)
	insists := source != ""
	if insists {
		device, wishes = c.relative(source), true
	}
	if !wishes || !isPure(v) {
		return
	}
	for operand := range v.Operands() {
		if _, taken := wanted[operand]; !taken || insists {
			wanted[operand] = device
		}
	}
}

type placer struct {
	Config
	wanted   map[*ir.Value]string
	at       devices
	constant constants
	loose    map[*ir.Value]bool // Computed on a device, but with no claim on where its readers run.
}

func (p *placer) rule(b *ir.Builder, v *ir.Value) *ir.Value {
	if p.constant.note(v); !isPure(v) {
		return nil
	}
	_, destination := constraints(v)
	switch {
	case ops.OnDevice.Is(v) && destination == "":
		p.loose[v.Args[0]] = true
		return v.Args[0]
	case ops.OnDevice.Is(v), ops.DeviceCopy.Is(v):
		return p.moved(b, v.Args[0], p.relative(destination))
	}
	device, ok := p.wanted[v]
	for operand := range v.Operands() {
		if device == "" && !ok && !p.loose[operand] || isView(v) {
			device = p.at[operand]
		}
	}
	if isView(v) {
		p.loose[v] = p.loose[v.Args[0]]
	}
	for i, arg := range v.Args {
		v.Args[i] = p.moved(b, arg, device)
	}
	p.at.note(p.Config, v)
	return nil
}

// moved returns v on a device.
func (p *placer) moved(b *ir.Builder, v *ir.Value, device string) *ir.Value {
	if _, ok := v.Type.(types.Tuple); ok {
		leaves := memory.Leaves(b, v)
		for i, leaf := range leaves {
			leaves[i] = p.moved(b, leaf, device)
		}
		tuple, _ := memory.Rebuild(v.Type, leaves) // The leaves are its own.
		return tuple
	}
	if p.at[v] == device || p.constant.has(v) || v.DType() == 0 {
		return v
	}
	copied := b.Keep(&ir.Apply{Name: ops.DeviceCopy.Name, Attrs: ir.Attrs{
		{Name: "src_virtual_device", Value: ir.Text(p.absolute(p.at[v]))},
		{Name: "dst_virtual_device", Value: ir.Text(p.absolute(device))},
	}}, v)
	p.at[copied] = device
	return copied
}

// devices records where values are. Those on the program's own device need no entry.
type devices map[*ir.Value]string

// of returns where the result of an operator or a kernel is, once its operands have been noted.
func (d devices) of(config Config, v *ir.Value) string {
	if ops.DeviceCopy.Is(v) {
		_, destination := constraints(v)
		return config.relative(destination)
	}
	if isPure(v) || isKernelCall(v) {
		for operand := range v.Operands() {
			if device := d[operand]; device != "" {
				return device
			}
		}
	}
	return ""
}

func (d devices) note(config Config, v *ir.Value) {
	if device := d.of(config, v); device != "" {
		d[v] = device
	}
}
