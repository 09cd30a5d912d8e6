// Package fused converts between the two forms of a kernel. In the IR a kernel is a function marked
// Primitive. A back end sees it as a [kernel.Kernel]: at most one family, such as a product, with an
// epilogue of scalar operations after it, and perhaps a prologue before it.
//
// [Outline] makes such a function from some bindings. [Describe] reads one: it finds the family, and then
// numbers the scalar operators in order, as the nodes of an expression.
package fused

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// A Kernel is a function as a back end sees it.
type Kernel struct {
	kernel.Kernel
	// Params gives, for each of the kernel's operands, the parameter that supplies it.
	Params []int
	// Band is the [ops.Band] of a convolution or a pool, if it has one.
	Band ops.Band
}

// At returns the kernel to launch, given the values of its Band.
func (k *Kernel) At(band []int) *kernel.Kernel {
	if len(band) == 0 {
		return &k.Kernel
	}
	padded := func(pads []int) []int {
		pads = slices.Clone(pads)
		pads[0], pads[len(pads)/2] = band[0], band[1]
		return pads
	}
	at := k.Kernel
	switch f := at.Family.(type) {
	case kernel.Conv:
		f.Pads = padded(f.Pads)
		at.Family = f
	case kernel.Pool:
		f.Pads = padded(f.Pads)
		at.Family = f
	}
	return &at
}

// Describe returns the kernel that a typed function is, or nil if it is not exactly one: at most
// one family, applied to parameters, and scalar operators over that, parameters and scalars. The
// data of a product may instead come from scalar operators of its own, which are the prologue.
func Describe(fn *ir.Function) *Kernel {
	result := fn.Body.Result
	if result.DType() == 0 || !fn.Attrs.Flag(ir.AttrPrimitive) {
		return nil
	}
	d := describer{fn: fn, nodes: map[*ir.Value]int{}}
	d.Family = kernel.Map{}
	for _, v := range fn.Body.Bindings {
		if family := v.Family(); family != nil {
			if d.anchor != nil || !slices.Equal(v.Shape(), result.Shape()) || !d.setFamily(v, family) {
				return nil
			}
		}
	}
	for _, v := range fn.Body.Bindings {
		if v != d.anchor && !d.early[v] && !ir.ShapeCheck.Is(v) && !d.addScalar(v) {
			return nil
		}
	}
	if result == d.anchor && len(d.Epilogue) == 0 {
		return &d.Kernel
	}
	if last, ok := d.node(result); !ok || last != len(d.Epilogue)-1 || !d.Family.Traits().Epilogue {
		return nil
	}
	return &d.Kernel
}

// A describer builds the kernel of one function.
type describer struct {
	Kernel
	fn     *ir.Function
	anchor *ir.Value          // The binding that applies the family, or nil.
	nodes  map[*ir.Value]int  // The node that holds each value, in the expression being built.
	early  map[*ir.Value]bool // The operators of the prologue.
}

func (d *describer) setFamily(v *ir.Value, family kernel.Family) bool {
	d.anchor = v
	d.Family = family
	d.Value = v.DType()
	if a, ok := ops.KernelConv.Match(v); ok {
		d.Band = a.Band
	} else if a, ok := ops.KernelPool.Match(v); ok {
		d.Band = a.Band
	}
	if len(v.Args) == 2 && v.Args[0].Operator() != nil {
		return d.setPrologue(v.Args[0], v.Args[1])
	}
	for _, arg := range v.Args {
		if !d.addOperand(arg) {
			return false
		}
	}
	return true
}

// setPrologue adds the operands of a product whose data is computed. The first is a parameter of
// the data's type.
func (d *describer) setPrologue(data, weights *ir.Value) bool {
	d.early = map[*ir.Value]bool{}
	read := map[*ir.Value]bool{data: true}
	for _, v := range slices.Backward(d.fn.Body.Bindings) {
		d.early[v] = read[v]
		if read[v] {
			for _, arg := range v.Args {
				read[arg] = true
			}
		}
	}
	first := slices.IndexFunc(d.fn.Params, func(p *ir.Value) bool {
		return read[p] && p.DType() == data.DType() && slices.Equal(p.Shape(), data.Shape())
	})
	shape, static := weights.Shape().Const()
	if first < 0 || !static || !d.addOperand(d.fn.Params[first]) || !d.addOperand(weights) || !d.TakesPrologue(shape) {
		return false
	}
	d.nodes[d.fn.Params[first]] = d.add(kernel.Node{Op: kernel.Load, DType: data.DType()})
	for _, v := range d.fn.Body.Bindings {
		if d.early[v] && !d.addScalar(v) {
			return false
		}
	}
	d.Prologue = d.Epilogue
	d.Epilogue = nil
	d.nodes = map[*ir.Value]int{}
	return true
}

// addOperand makes v the next operand of the kernel, and reports whether it is a tensor parameter.
func (d *describer) addOperand(v *ir.Value) bool {
	param := slices.Index(d.fn.Params, v)
	d.Params = append(d.Params, param)
	d.Operands = append(d.Operands, v.DType())
	return param >= 0 && v.DType() != 0
}

func (d *describer) addScalar(v *ir.Value) bool {
	op := v.Operator()
	if op == nil || op.Scalar == 0 {
		return false
	}
	node := kernel.Node{Op: op.Scalar, DType: v.DType()}
	for i, arg := range v.Args {
		var ok bool
		node.Args[i], ok = d.node(arg)
		if !ok {
			return false
		}
	}
	if node.Op == kernel.Select && v.Args[0].DType() != tensor.Bool {
		node.Args[0] = d.add(kernel.Node{Op: kernel.Cast, DType: tensor.Bool, Args: [3]int{node.Args[0]}})
	}
	d.nodes[v] = d.add(node)
	return true
}

// node returns the node that holds v, adding one if v is a leaf of the expression.
func (d *describer) node(v *ir.Value) (int, bool) {
	if i, ok := d.nodes[v]; ok {
		return i, true
	}
	node := kernel.Node{DType: v.DType()}
	switch c, constant := v.Expr.(ir.Const); {
	case constant && v.Rank() == 0:
		node.Op = kernel.Const
		node.Const = c.Tensor.At(0)
	case v == d.anchor:
		node.Op = kernel.Value
	case d.addOperand(v):
		node.Op = kernel.Load
		node.Args[0] = len(d.Operands) - 1
	default:
		return 0, false
	}
	d.nodes[v] = d.add(node)
	return d.nodes[v], true
}

func (d *describer) add(node kernel.Node) int {
	d.Epilogue = append(d.Epilogue, node)
	return len(d.Epilogue) - 1
}

// Overwritable reports, for each parameter of a typed function, whether the function's result may
// be the identical view of memory. That is so if only scalar operators lead from the parameter to
// the result, since each element is then read just before it is written. So may the data of a scatter.
func Overwritable(m *ir.Module, fn *ir.Function) []bool {
	spread := map[*ir.Value]bool{} // Values of which one element may affect others.
	for _, v := range slices.Backward(fn.Body.Bindings) {
		if spread[v] || !elementwise(m, v) {
			operands := slices.Collect(v.Operands())
			if ops.KernelScatter.Is(v) && len(fn.Body.Bindings) == 1 {
				operands = operands[1:]
			}
			for _, operand := range operands {
				spread[operand] = true
			}
			for _, block := range v.Blocks() {
				for use := range block.Uses() {
					spread[use] = true
				}
			}
		}
	}
	safe := make([]bool, len(fn.Params))
	for i, p := range fn.Params {
		safe[i] = !spread[p] && p.DType() != 0 && fn.Body.Result.DType() != 0
	}
	return safe
}

// elementwise reports whether v is an alias or a scalar operator, or decomposes into scalar operators.
func elementwise(m *ir.Module, v *ir.Value) bool {
	op := v.Operator()
	switch {
	case op == nil:
		return v.Expr == ir.Alias{}
	case op.Primitive:
		return op.Scalar != 0
	}
	block, err := ir.Build(m, func(b *ir.Builder) *ir.Value { return b.Expand(v.Expr.(*ir.Apply), v.Args...) })
	return err == nil && !slices.ContainsFunc(block.Bindings, func(inner *ir.Value) bool {
		return !ir.ShapeCheck.Is(inner) && inner.Operator().Scalar == 0
	})
}
