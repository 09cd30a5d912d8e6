package vm

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/ir"
)

// Disassemble returns the bytecode of a lowered module, as text for people. Registers are r0, r1 and so
// on, constants are c0, and the slots of symbols are s0.
func Disassemble(m *ir.Module) (string, error) {
	e, err := compile(m)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for i, c := range e.constants {
		switch {
		case c.tensor != nil:
			fmt.Fprintf(&text, "c%d = %v\n", i, c.tensor)
		case c.function != nil:
			fmt.Fprintf(&text, "c%d = %s\n", i, c.function.name)
		default:
			fmt.Fprintf(&text, "c%d = ()\n", i)
		}
	}
	for _, fn := range e.functions {
		fmt.Fprintf(&text, "%s:\n", fn.name)
		var current *region
		for pc, in := range fn.code {
			if in.op == opBind {
				current = fn.regions[in.a]
			}
			fmt.Fprintf(&text, "%4d  %s\n", pc, e.disassemble(fn, in, current))
		}
	}
	return text.String(), nil
}

func (e *executable) disassemble(fn *function, in instruction, r *region) string {
	a, b := register(in.a), register(in.b)
	c, args := register(in.c), registers(in.args)
	switch in.op {
	case opBind:
		return "bind" + r.conditions()
	case opExtent:
		return fmt.Sprintf("s%d = extent %s, %d", in.a, b, in.c)
	case opExpect:
		return fmt.Sprintf("expect %s to be %v", a, r.items[in.b].layout)
	case opScalar:
		return fmt.Sprintf("s%d = scalar %s", in.a, b)
	case opStorage:
		it := r.items[in.b]
		return strings.TrimSpace(fmt.Sprintf("%s = storage %v %s", a, it.dim, e.devices[it.device]))
	case opTensor:
		return fmt.Sprintf("%s = tensor %v in %s at %v", a, r.items[in.b].layout, c, r.items[in.b].dim)
	case opView:
		offset := r.items[in.b].dim
		if len(in.args) > 0 {
			offset = fn.formulas[in.args[0]].dim
		}
		return fmt.Sprintf("%s = view %v in %s at %v", a, r.items[in.b].layout, c, offset)
	case opLet:
		return fmt.Sprintf("s%d = %v", in.a, fn.formulas[in.b].dim)
	case opNext:
		return fmt.Sprintf("unless next s%d < %v jump %d", in.b, fn.formulas[in.c].dim, in.a)
	case opResult:
		return fmt.Sprintf("%s = result %d, %v", a, in.c, r.items[in.b].layout)
	case opValues:
		return fmt.Sprintf("%s = values %v", a, r.items[in.b].values)
	case opInvoke:
		return fmt.Sprintf("invoke {%s} %s", r.items[in.a].launch.operators, args)
	case opCopy:
		return fmt.Sprintf("copy %s to %s", a, b)
	case opInfeed:
		return "infeed " + args
	case opOutfeed:
		return "outfeed " + args
	case opCollective:
		return fmt.Sprintf("%s of %d: %s", r.items[in.a].collective.Kind, in.b, args)
	case opRank:
		return fmt.Sprintf("rank of %d: %s", in.b, a)
	case opClear:
		return fmt.Sprintf("clear %s unless %s", a, b)
	case opScatter:
		return fmt.Sprintf("scatter %s along %d: %s", a, in.b, args)
	case opKeep:
		return "keep " + a
	case opKill:
		if in.b == in.a+1 {
			return "kill " + a
		}
		return fmt.Sprintf("kill %s to %s", a, register(in.b-1))
	case opMove:
		return fmt.Sprintf("%s = %s", a, b)
	case opObject:
		return fmt.Sprintf("%s = object %d (%s)", a, in.b, args)
	case opClosure:
		return fmt.Sprintf("%s = closure %s (%s)", a, e.functions[in.b].name, args)
	case opField:
		return fmt.Sprintf("%s = field %s, %d", a, b, in.c)
	case opSet:
		return fmt.Sprintf("set %s, %s", a, b)
	case opOnce:
		return fmt.Sprintf("%s = once %s", a, e.functions[in.b].name)
	case opCall:
		return fmt.Sprintf("%s = call %s (%s)", a, b, args)
	case opTail:
		return fmt.Sprintf("tail %s (%s)", b, args)
	case opReturn:
		return "return " + a
	case opJump:
		return fmt.Sprintf("jump %d", in.a)
	case opUnless:
		return fmt.Sprintf("unless %s jump %d", b, in.a)
	case opCase:
		return fmt.Sprintf("unless %s is %d jump %d", b, in.c, in.a)
	}
	return "fail"
}

// conditions lists what a region does that no later instruction shows.
func (r *region) conditions() string {
	var text strings.Builder
	for _, it := range r.items {
		switch it.kind {
		case itemLet:
			fmt.Fprintf(&text, "; %s = %v", it.name, it.dim)
		case itemCheck:
			fmt.Fprintf(&text, "; %v %s %v", it.check.Left, it.check.Test, it.check.Right)
		}
	}
	return text.String()
}

func (l layoutDef) String() string {
	if l.strides == nil {
		return fmt.Sprintf("%v%v", l.dtype, l.shape)
	}
	return fmt.Sprintf("%v%v by %v", l.dtype, l.shape, l.strides)
}

func register(r int32) string {
	if r < 0 {
		return fmt.Sprintf("c%d", ^r)
	}
	return fmt.Sprintf("r%d", r)
}

func registers(list []int32) string {
	names := make([]string, len(list))
	for i, r := range list {
		names[i] = register(r)
	}
	return strings.Join(names, ", ")
}
