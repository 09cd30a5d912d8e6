package vm

import (
	"strings"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// apply compiles one of the operators that lowering leaves.
func (c *compiler) apply(v *ir.Value) {
	switch {
	case memory.Invoke.Is(v):
		c.invoke(v)
	case memory.Kill.Is(v):
		if r, ok := c.registers[v.Args[0]]; ok && r > 0 {
			c.emit(opKill, r, r+1, 0)
		}
	case memory.Copy.Is(v):
		c.emit(opCopy, c.operand(v.Args[0]), c.operand(v.Args[1]), 0)
	case memory.InfeedInto.Is(v):
		c.exe.infeeds = true
		c.emit(opInfeed, 0, 0, 0, c.leaves(v.Args[0])...)
	case memory.Outfeed.Is(v):
		first := c.next
		c.emit(opOutfeed, 0, 0, 0, c.leaves(v.Args[0])...)
		c.release(first)
	case memory.Break.Is(v):
		c.breakLoop(v)
	case memory.OnState(v):
		c.onState(v)
	case !c.shape(v) && !c.allocate(v) && !c.collective(v):
		c.fail("%s has not been lowered", v.Expr.(*ir.Apply).Name)
	}
}

// onState compiles an operator on a state.
func (c *compiler) onState(v *ir.Value) {
	args := c.operands(v.Args)
	scatter, scatters := memory.StateScatter.Match(v)
	switch {
	case scatters:
		c.emit(opScatter, args[0], int32(scatter.Axis), 0, args[1:]...)
	case memory.StateClear.Is(v):
		c.emit(opClear, args[0], args[1], 0)
	default:
		c.emit(opKeep, args[0], 0, 0)
		return
	}
	c.registers[v] = c.newRegister()
	c.emit(opMove, c.registers[v], args[0], 0)
}

// leaves returns the registers of the tensors in a nested tuple.
func (c *compiler) leaves(v *ir.Value) (registers []int32) {
	var flatten func(r int32, t types.Type)
	flatten = func(r int32, t types.Type) {
		tuple, ok := t.(types.Tuple)
		if !ok {
			registers = append(registers, r)
		}
		for i, field := range tuple {
			flatten(c.field(r, i), field)
		}
	}
	for leaf := range v.Leaves() {
		flatten(c.operand(leaf), leaf.Type)
	}
	return registers
}

// shape compiles v if it is an operator on dimensions.
func (c *compiler) shape(v *ir.Value) bool {
	name, _ := ir.DefinedSymbol(v)
	check, checks := ir.ShapeCheck.Match(v)
	let, lets := ir.ShapeLet.Match(v)
	switch {
	case checks:
		c.add(item{kind: itemCheck, check: new(check)})
	case lets && c.loops > 0:
		c.emit(opLet, c.newSlot(name), c.formula(let.Dim), 1)
		c.region = nil
	case lets:
		c.add(item{kind: itemLet, name: name, dim: let.Dim})
		slot := c.newSlot(name)
		c.definitions[slot] = new(let.Dim)
	case ir.ShapeBind.Is(v):
		c.emit(opScalar, c.newSlot(name), c.operand(v.Args[0]), 0)
		c.keepSymbols(v)
		c.region = nil
	default:
		return false
	}
	return true
}

// allocate compiles v if it gives a storage or a tensor.
func (c *compiler) allocate(v *ir.Value) bool {
	var op opcode
	var from int32
	it := item{kind: itemTensor, layout: layoutOf(v)}
	a, values := ops.ShapeValue.Match(v)
	switch {
	case values:
		op = opValues
		it.kind, it.values = itemValues, a.Dims
	case memory.AllocStorage.Is(v):
		align, _ := memory.DimOf(v.Args[1]).Const()
		op = opStorage
		it = item{kind: itemStorage, dim: memory.DimOf(v.Args[0]), align: int(align), device: c.device(v)}
	case memory.AllocTensor.Is(v):
		op, from = opTensor, c.operand(v.Args[0])
		it.inStorage = true
		it.dim = memory.DimOf(v.Args[1])
	case memory.View.Is(v):
		op, from = opView, c.operand(v.Args[0])
		it.dim = memory.DimOf(v.Args[1])
		it.assumesDense = !memory.View.Is(v.Args[0].Origin())
	case memory.Result.Is(v):
		index, _ := memory.DimOf(v.Args[0]).Const()
		op, from = opResult, int32(index)
	default:
		return false
	}
	var offset []int32
	if _, constant := it.dim.Const(); op == opView && c.loops > 0 && !constant {
		offset = []int32{c.formula(it.dim)}
		it.dim = types.Int(0)
	}
	index := c.add(it)
	c.registers[v] = c.newRegister()
	c.emit(op, c.registers[v], index, from, offset...)
	return true
}

// layoutOf returns the layout that a tensor is expected to have.
func layoutOf(v *ir.Value) layoutDef {
	def := layoutDef{dtype: v.DType(), shape: v.Shape()}
	if origin := v.Origin(); memory.View.Is(origin) {
		def.strides = memory.ShapeOf(origin.Args[3])
	}
	return def
}

func (c *compiler) invoke(v *ir.Value) {
	def := &launchDef{}
	fn, ok := v.Args[0].Expr.(*ir.Function)
	if ok {
		def.Kernel = fused.Describe(fn)
	}
	if def.Kernel == nil {
		c.fail("vm.invoke has not been lowered: its function is not one kernel")
		return
	}
	def.operators = operatorNames(fn)
	var tensors []*ir.Value
	for _, param := range def.Params {
		tensors = append(tensors, v.Args[1].Args[param])
	}
	tensors = append(tensors, v.Args[2].Args[0])
	for _, t := range tensors {
		def.layouts = append(def.layouts, layoutOf(t))
	}
	index := c.add(item{kind: itemLaunch, launch: def, device: c.device(v.Args[2].Args[0])})
	if len(v.Args) > 3 {
		tensors = append(tensors, v.Args[3].Args...)
	}
	c.emit(opInvoke, index, 0, 0, c.operands(tensors)...)
}

func operatorNames(fn *ir.Function) string {
	var names []string
	for _, v := range fn.Body.Bindings {
		names = append(names, strings.TrimPrefix(v.Operator().Name, "kernel."))
	}
	if len(names) == 0 {
		return "copy"
	}
	return strings.Join(names, " ")
}
