package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Place settles where each operator runs, and makes every move between devices a device_copy.
//
// on_device places its operand, and device_copy places its operand on the source. An operator that
// neither places runs where the last reader of its result is placed, or else follows an operand
// that a copy, or constrain_result, has put on another device. Parameters, results, and whatever enters a
// call or a data structure are on the program's own device. Constants are on all of them.
//
// Afterwards an operator's device is that of its operands, which is how later passes read it.
func Place(m *ir.Module, config env.Env) error {
	wanted := map[*ir.Value]string{}
	constrained := false
	for _, def := range m.Defs {
		for _, v := range slices.Backward(slices.Collect(def.Fn.Body.Walk())) {
			propagateDevice(config, v, wanted)
			constrained = constrained || ops.OnDevice.Is(v) || ops.DeviceCopy.Is(v)
		}
	}
	if !constrained {
		return nil
	}
	p := placer{Env: config, wanted: wanted, at: env.Placement{}, constant: match.Constants{}, loose: map[*ir.Value]bool{}}
	return ir.Rewrite(m, p.rule)
}

// propagateDevice asks for the operands of v on the device where v itself is wanted, or on the one that it names.
func propagateDevice(c env.Env, v *ir.Value, wanted map[*ir.Value]string) {
	device, placed := wanted[v]
	source, _ := env.Constraints(v)
	insists := source != ""
	if insists {
		device = c.Relative(source)
		placed = true
	}
	if !placed || !match.IsPure(v) {
		return
	}
	for operand := range v.Operands() {
		if _, taken := wanted[operand]; !taken || insists {
			wanted[operand] = device
		}
	}
}

type placer struct {
	env.Env
	wanted   map[*ir.Value]string
	at       env.Placement
	constant match.Constants
	loose    map[*ir.Value]bool // Computed on a device, but with no claim on where its readers run.
}

func (p *placer) rule(b *ir.Builder, v *ir.Value) *ir.Value {
	p.constant.Note(v)
	if !match.IsPure(v) {
		return nil
	}
	_, destination := env.Constraints(v)
	switch {
	case ops.OnDevice.Is(v) && destination == "":
		p.loose[v.Args[0]] = true
		return v.Args[0]
	case ops.OnDevice.Is(v), ops.DeviceCopy.Is(v):
		return p.moved(b, v.Args[0], p.Relative(destination))
	}
	device, ok := p.wanted[v]
	for operand := range v.Operands() {
		if device == "" && !ok && !p.loose[operand] || match.IsView(v) {
			device = p.at[operand]
		}
	}
	if match.IsView(v) {
		p.loose[v] = p.loose[v.Args[0]]
	}
	for i, arg := range v.Args {
		v.Args[i] = p.moved(b, arg, device)
	}
	p.at.Note(p.Env, v)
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
	if p.at[v] == device || p.constant.Has(v) || v.DType() == 0 {
		return v
	}
	copied := b.Keep(&ir.Apply{Name: ops.DeviceCopy.Name, Attrs: ir.Attrs{
		{Name: "src_virtual_device", Value: ir.Text(p.Absolute(p.at[v]))},
		{Name: "dst_virtual_device", Value: ir.Text(p.Absolute(device))},
	}}, v)
	p.at[copied] = device
	return copied
}
