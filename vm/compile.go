package vm

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/armsym"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// ErrNoMain reports a module that has nothing to run.
var ErrNoMain = errors.New("the module has no @main")

// compile translates a module that has been lowered and verified.
func compile(m *ir.Module) (*executable, error) {
	u := &unit{
		exe:     &executable{devices: []string{""}},
		globals: map[string]int32{}, tags: map[string]int32{}, arity: map[string]int{}, constants: map[constantDef]int32{},
		armSymbols: armsym.Find(m), branchDevices: map[branchPart]string{},
	}
	for _, t := range m.Types {
		for i, variant := range t.Variants {
			u.tags[variant.Name] = int32(i)
			u.arity[variant.Name] = len(variant.Fields)
		}
	}
	for _, def := range m.Defs {
		u.globals[def.Name] = u.declare("@"+def.Name, def.Fn)
	}
	if m.Def(ir.Main) == nil {
		return nil, ErrNoMain
	}
	u.exe.main = u.exe.functions[u.globals[ir.Main]]
	if err := u.exe.findStates(m.Def(ir.Main)); err != nil {
		return nil, err
	}
	for _, def := range m.Defs {
		c := u.compiler(u.globals[def.Name], []string{backend.Threads})
		c.span = def.Span
		c.body(nil, nil)
	}
	return u.exe, u.err
}

// A unit is the state that the functions of one executable share.
type unit struct {
	exe           *executable
	globals       map[string]int32 // Functions by name. Those of constructors are added on demand.
	tags          map[string]int32
	arity         map[string]int
	constants     map[constantDef]int32
	armSymbols    armsym.Table
	branchDevices map[branchPart]string
	err           error
}

func (u *unit) declare(name string, source *ir.Function) int32 {
	once := source != nil && source.Attrs.Flag(ir.AttrOnce) && len(source.Params) == 0
	u.exe.functions = append(u.exe.functions, &function{name: name, source: source, once: once})
	return int32(len(u.exe.functions) - 1)
}

// constant returns the negative register that stands for def.
func (u *unit) constant(def constantDef) int32 {
	if _, ok := u.constants[def]; !ok {
		u.constants[def] = ^int32(len(u.exe.constants))
		u.exe.constants = append(u.exe.constants, def)
	}
	return u.constants[def]
}

// constructor returns the function that a constructor is, when it is used as a value.
func (u *unit) constructor(name string) int32 {
	key := "." + name // No global function is so named.
	if _, ok := u.globals[key]; !ok {
		u.globals[key] = u.declare(name, nil)
		c := u.compiler(u.globals[key], []string{backend.Threads})
		fields := make([]int32, u.arity[name])
		for i := range fields {
			fields[i] = c.newRegister()
		}
		c.emit(opReturn, c.object(u.tags[name], fields), 0, 0)
	}
	return u.globals[key]
}

// A compiler translates one function.
type compiler struct {
	*unit
	fn          *function
	registers   map[*ir.Value]int32
	next        int32          // The first register that is free.
	symbols     []string       // The slots in scope.
	slots       map[string]int // The same, by name.
	definitions []*types.Dim   // By slot: see [region].
	region      *region        // Nil if the next item needs a new one.
	loops       int            // How many are around the binding.
	breaks      []int          // The jumps that leave the innermost of those.
	span        ir.Span
}

func (u *unit) compiler(index int32, symbols []string) *compiler {
	c := &compiler{unit: u, fn: u.exe.functions[index], registers: map[*ir.Value]int32{}, slots: map[string]int{}}
	c.newRegister() // For the closure.
	for _, name := range symbols {
		c.newSlot(name)
	}
	return c
}

func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = c.span.Errorf(format, args...)
	}
}

func (c *compiler) emit(op opcode, a, b, third int32, args ...int32) int {
	c.fn.code = append(c.fn.code, instruction{op, a, b, third, args})
	c.fn.spans = append(c.fn.spans, c.span)
	return len(c.fn.code) - 1
}

// land makes the jump at the given instruction go to the next one.
func (c *compiler) land(jump int) { c.fn.code[jump].a = int32(len(c.fn.code)) }

func (c *compiler) newRegister() int32 {
	c.next++
	c.fn.registers = max(c.fn.registers, int(c.next))
	return c.next - 1
}

func (c *compiler) newSlot(name string) int32 {
	c.slots[name] = len(c.symbols)
	c.symbols = append(c.symbols, name)
	c.definitions = append(c.definitions, nil)
	c.fn.symbols = max(c.fn.symbols, len(c.symbols))
	return int32(len(c.symbols) - 1)
}

// forget ends the scope of every symbol after the given number of them, and ends the current region.
func (c *compiler) forget(symbols int) {
	for _, name := range c.symbols[symbols:] {
		delete(c.slots, name)
	}
	c.symbols = c.symbols[:symbols:symbols]
	c.definitions = c.definitions[:symbols:symbols]
	c.region = nil
}

// add appends an item to the current region, and returns its index.
func (c *compiler) add(it item) int32 {
	if c.region == nil {
		c.region = &region{id: c.exe.regions, symbols: slices.Clip(c.symbols), definitions: slices.Clip(c.definitions)}
		c.emit(opBind, int32(len(c.fn.regions)), 0, 0)
		c.fn.regions = append(c.fn.regions, c.region)
		c.exe.regions++
		if c.loops > 0 {
			c.region.key = &formula{}
		}
	}
	if c.loops > 0 {
		c.noteKey(it)
	}
	if items := c.region.items; len(items) == cap(items) {
		c.region.items = slices.Grow(items, len(items)) // Left to append, a long list is copied five times over.
	}
	it.span = c.span
	c.region.items = append(c.region.items, it)
	return int32(len(c.region.items) - 1)
}

// body compiles the function. If it is a local one, self is its binding, by which it may call itself.
func (c *compiler) body(self *ir.Value, captures []*ir.Value) {
	source := c.fn.source
	c.fn.code = slices.Grow(c.fn.code, len(source.Body.Bindings))
	c.fn.spans = slices.Grow(c.fn.spans, len(source.Body.Bindings))
	c.registers[self] = 0
	for _, p := range source.Params {
		c.registers[p] = c.newRegister()
	}
	for i, v := range captures {
		c.registers[v] = c.field(0, i)
	}
	c.declareKeys(source.Body)
	c.measure(true, source.Params...)
	c.block(source.Body, tail)
}

// measure gives values to the new symbols in the types of some values, from their extents. If checked
// is set, it then compares the other extents with what the types say.
func (c *compiler) measure(checked bool, values ...*ir.Value) {
	span, first := c.span, c.next
	var tensors []typedRegister
	for _, v := range values {
		tensors = c.tensorsIn(typedRegister{c.registers[v], v.Type, cmp.Or(v.Span, span)}, tensors)
	}
	tensors = slices.DeleteFunc(tensors, c.defineSymbols)
	for _, v := range values {
		c.keepSymbols(v)
	}
	for _, t := range tensors {
		if array := t.typ.(types.Tensor); checked && !slices.Contains(array.Shape, types.Any) {
			c.span = t.span
			c.emit(opExpect, t.register, c.add(item{kind: itemTensor, layout: layoutDef{dtype: array.DType, shape: array.Shape}}), 0)
		}
	}
	c.span = span
	c.release(first)
}

type typedRegister struct {
	register int32
	typ      types.Type
	span     ir.Span
}

// tensorsIn appends the tensors in a value that have any extents.
func (c *compiler) tensorsIn(v typedRegister, tensors []typedRegister) []typedRegister {
	tuple, ok := v.typ.(types.Tuple)
	if !ok && hasExtents(v.typ) {
		return append(tensors, v)
	}
	for i, field := range tuple {
		if hasExtents(field) {
			tensors = c.tensorsIn(typedRegister{c.field(v.register, i), field, v.span}, tensors)
		}
	}
	return tensors
}

// defineSymbols reads each extent of a tensor that is a new symbol, and reports whether all were.
func (c *compiler) defineSymbols(t typedRegister) (all bool) {
	all = true
	for axis, d := range t.typ.(types.Tensor).Shape {
		name, bare := d.Symbol()
		if _, known := c.slots[name]; !bare || known || d == types.Any {
			all = false
			continue
		}
		c.emit(opExtent, c.newSlot(name), t.register, int32(axis))
		c.region = nil
	}
	return all
}

func hasExtents(t types.Type) bool {
	if tuple, ok := t.(types.Tuple); ok {
		return slices.ContainsFunc(tuple, hasExtents)
	}
	array, ok := t.(types.Tensor)
	return ok && array.Rank() > 0
}

func (c *compiler) field(object int32, index int) int32 {
	r := c.newRegister()
	c.emit(opField, r, object, int32(index))
	return r
}

func (c *compiler) object(tag int32, fields []int32) int32 {
	r := c.newRegister()
	c.emit(opObject, r, tag, 0, fields...)
	return r
}

// tail is the destination of a block whose result the function returns.
const tail = -1

// block compiles a block that leaves its result in the register dst.
func (c *compiler) block(block *ir.Block, dst int32) {
	for i, v := range block.Bindings {
		c.span = v.Span
		if dst == tail && i == len(block.Bindings)-1 && v == block.Result && c.leave(v) {
			return
		}
		c.binding(v)
	}
	c.span = block.Span
	result := c.operand(block.Result)
	if dst == tail {
		c.emit(opReturn, result, 0, 0)
	} else {
		c.emit(opMove, dst, result, 0)
	}
}

// leave compiles a function's last binding as a tail call, or as a branch whose arms each return. It
// reports false, and emits nothing, if the binding is neither.
func (c *compiler) leave(v *ir.Value) bool {
	switch v.Expr.(type) {
	case *ir.If, *ir.Match:
		c.branch(v, tail)
		return true
	case ir.Call:
		if _, constructs := v.Args[0].Expr.(ir.Constructor); !constructs && c.onceCallee(v) < 0 {
			args := c.operands(v.Args)
			c.emit(opTail, 0, args[0], 0, args[1:]...)
			return true
		}
	}
	return false
}

func (c *compiler) onceCallee(call *ir.Value) int32 {
	if g, ok := call.Args[0].Expr.(ir.Global); ok && c.exe.functions[c.globals[g.Name]].once {
		return c.globals[g.Name]
	}
	return -1
}

func (c *compiler) operands(values []*ir.Value) []int32 {
	registers := make([]int32, len(values))
	for i, v := range values {
		registers[i] = c.operand(v)
	}
	return registers
}

func (c *compiler) operand(v *ir.Value) int32 {
	if r, ok := c.registers[v]; ok {
		return r
	}
	switch e := v.Expr.(type) {
	case ir.Const:
		return c.constant(constantDef{tensor: e.Tensor})
	case ir.Global:
		return c.constant(constantDef{function: c.exe.functions[c.globals[e.Name]]})
	case ir.Constructor:
		index := c.constructor(e.Name)
		return c.constant(constantDef{function: c.exe.functions[index]})
	case ir.Tuple:
		if len(v.Args) > 0 {
			return c.object(0, c.operands(v.Args))
		}
	default:
		if !types.Equal(v.Type, types.Unit) {
			c.fail("%%%s has not been lowered", v.Name)
		}
	}
	return c.constant(constantDef{})
}

func (c *compiler) binding(v *ir.Value) {
	switch e := v.Expr.(type) {
	case *ir.Apply:
		c.apply(v)
		return
	case *ir.Loop:
		c.loop(e)
		return
	case *ir.Function:
		if !e.Attrs.Flag(ir.AttrPrimitive) {
			c.closure(v, e)
		}
		return
	}
	dst := c.newRegister()
	checked := false
	c.registers[v] = dst
	if len(v.Blocks()) > 0 || isMatch(v) {
		c.branch(v, dst)
	} else {
		checked = c.simple(v, dst)
	}
	if checked || v.Annotation != nil {
		c.measure(checked, v)
	}
}

func isMatch(v *ir.Value) bool {
	_, ok := v.Expr.(*ir.Match)
	return ok
}

// simple compiles a binding that has no blocks. It reports whether the value's extents must be checked
// against its type as the program runs, because nothing has proved them.
func (c *compiler) simple(v *ir.Value, dst int32) (checked bool) {
	defer c.release(c.next) // The tuples that are written out among its operands.
	switch e := v.Expr.(type) {
	case ir.Alias:
		c.emit(opMove, dst, c.operand(v.Args[0]), 0)
		return v.Annotation != nil
	case ir.Project:
		c.emit(opField, dst, c.operand(v.Args[0]), int32(e.Index))
	case ir.NewRef:
		c.emit(opObject, dst, 0, 0, c.operands(v.Args)...)
	case ir.ReadRef:
		c.emit(opField, dst, c.operand(v.Args[0]), 0)
		return true
	case ir.WriteRef:
		c.emit(opSet, c.operand(v.Args[0]), c.operand(v.Args[1]), 0)
		c.emit(opMove, dst, c.constant(constantDef{}), 0)
	case ir.Call:
		if constructor, ok := v.Args[0].Expr.(ir.Constructor); ok {
			c.emit(opObject, dst, c.tags[constructor.Name], 0, c.operands(v.Args[1:])...)
		} else if callee := c.onceCallee(v); callee >= 0 {
			c.emit(opOnce, dst, callee, 0)
		} else {
			args := c.operands(v.Args)
			c.emit(opCall, dst, args[0], 0, args[1:]...)
			return true
		}
	}
	return false
}

// release frees the registers from first on.
func (c *compiler) release(first int32) {
	if c.next > first {
		c.emit(opKill, first, c.next, 0)
		c.next = first
	}
}

func (c *compiler) closure(v *ir.Value, fn *ir.Function) {
	var captures []*ir.Value
	seen := map[*ir.Value]bool{}
	for use := range fn.Body.Uses() {
		if _, outer := c.registers[use]; outer && !seen[use] {
			seen[use] = true
			captures = append(captures, use)
		}
	}
	index := c.declare(c.fn.name+"/"+v.Name, fn)
	c.registers[v] = c.newRegister()
	c.emit(opClosure, c.registers[v], index, int32(len(c.symbols)), c.operands(captures)...)
	inner := c.compiler(index, c.symbols)
	inner.span = v.Span
	inner.body(v, captures)
}

// branch compiles an if or a match.
func (c *compiler) branch(v *ir.Value, dst int32) {
	first := c.next
	subject := c.operand(v.Args[0])
	var exits []int
	arm := func(body *ir.Block, test func() (misses []int)) {
		registers, symbols := c.next, len(c.symbols)
		c.region = nil
		c.span = v.Span
		misses := test()
		c.ruleOutOtherArms(v, body)
		c.block(body, dst)
		if dst != tail {
			c.release(registers)
			exits = append(exits, c.emit(opJump, 0, 0, 0))
		}
		for _, miss := range misses {
			c.land(miss)
		}
		c.next = registers
		c.forget(symbols)
	}
	switch e := v.Expr.(type) {
	case *ir.If:
		arm(e.Then, func() []int { return []int{c.emit(opUnless, 0, subject, 0)} })
		arm(e.Else, func() []int { return nil })
	case *ir.Match:
		for _, a := range e.Arms {
			arm(a.Body, func() []int {
				misses := c.pattern(a.Pattern, subject, nil)
				c.measure(true, a.Pattern.Vars()...)
				return misses
			})
		}
		c.span = v.Span
		c.emit(opFail, 0, 0, 0)
	}
	for _, exit := range exits {
		c.land(exit)
	}
	if dst != tail {
		c.release(first)
	}
}

// pattern takes apart the value in r, and adds the jumps that are taken if it does not fit.
func (c *compiler) pattern(p *ir.Pattern, r int32, misses []int) []int {
	if p.Var != nil {
		c.registers[p.Var] = c.newRegister()
		c.emit(opMove, c.registers[p.Var], r, 0)
	}
	if p.Constructor != "" {
		misses = append(misses, c.emit(opCase, 0, r, c.tags[p.Constructor]))
	}
	for i, field := range p.Fields {
		inner := c.field(r, i)
		if field.Var != nil {
			c.registers[field.Var] = inner
		} else {
			misses = c.pattern(field, inner, misses)
		}
	}
	return misses
}
