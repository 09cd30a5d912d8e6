package onnx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/onnx/internal/static"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// maxNodes bounds the nodes converted in one import, which inlining and unrolling multiply.
	maxNodes = 1 << 20
	// maxDepth bounds how deeply functions and subgraphs nest, and so ends a recursion.
	maxDepth = 128
	// foldLen is the most elements in an integer result that is replaced by what is known of it.
	foldLen = 64
)

// An importer builds one module.
//
// An ONNX tensor is a value of tensor type. A sequence is a tuple, if its length is known when
// the module is built, and otherwise is [packed]. An optional is its contents, or nil.
type importer struct {
	builder

	model   *Model
	module  *ir.Module
	static  *static.Evaluator
	inputs  map[*ir.Value]bool   // The parameters of @main.
	origins map[types.Dim]origin // Of each symbol.
	aliases map[types.Dim]alias  // Of the dimensions that have been named.

	// unsigned maps each quantised int8 tensor to the uint8 tensor that it was
	// made from, whose elements are greater by 128. Dequantising reads that one
	// instead, since integer kernels take unsigned data.
	unsigned map[*ir.Value]*ir.Value

	subBytes      map[*ir.Value]subByte        // The values whose elements have fewer than 8 bits.
	dequantised   map[*ir.Value]*blockMatrix   // The packing of each result of DequantizeLinear that has one.
	constantBytes map[*tensor.Tensor]*ir.Value // See [importer.bytesOf].

	packs      map[*ir.Value]packed    // The sequences that are packed, by the values that stand for them.
	bitSources map[*ir.Value]*ir.Value // The value that each result of BitCast has the bits of.

	assumed []types.Dim // Dimensions of the inputs that are supposed not to be negative.
	exact   bool        // Nothing may be supposed.

	runs func(kernel.Family) bool // See [Known].

	random   randomness
	labelled bool // Whether any value has [labels] yet.

	converted, depth int
}

func newImporter(m *Model) *importer {
	module := &ir.Module{}
	return &importer{
		model: m, module: module, static: static.New(module), runs: func(kernel.Family) bool { return true },
		inputs: map[*ir.Value]bool{}, origins: map[types.Dim]origin{}, unsigned: map[*ir.Value]*ir.Value{},
		packs: map[*ir.Value]packed{}, bitSources: map[*ir.Value]*ir.Value{}, aliases: map[types.Dim]alias{},
		subBytes: map[*ir.Value]subByte{}, dequantised: map[*ir.Value]*blockMatrix{}, constantBytes: map[*tensor.Tensor]*ir.Value{},
	}
}

// A scope holds the names of one graph.
type scope struct {
	*frame
	outer  *scope
	values map[string]*ir.Value
	labels map[string]labels // Of the few values that have any.
}

// A frame is what the graphs of the model, or of one call of a function, have in common.
type frame struct {
	opsets     pb.Opsets
	attributes map[string]*pb.Attribute
	caller     string // What errors call the node that called the function.
}

func newScope(outer *scope, f *frame) *scope {
	return &scope{frame: f, outer: outer, values: map[string]*ir.Value{}}
}

func (im *importer) lookup(s *scope, name string) *ir.Value {
	for ; s != nil; s = s.outer {
		if v, ok := s.values[name]; ok {
			return v
		}
	}
	if name != "" {
		im.Failf("%q is not defined, or depends on itself", name)
	}
	return nil
}

// try builds a separate block, and returns any error from it. The current block
// is left as it was.
func (im *importer) try(body func() *ir.Value) (*ir.Block, error) {
	outer, depth := im.Builder, im.depth
	defer func() { im.Builder, im.depth = outer, depth }()
	defer im.static.Scope()()
	return ir.Build(im.module, func(b *ir.Builder) *ir.Value {
		im.Builder = b
		b.Span = ir.Span{Source: im.model.source}
		if outer != nil {
			b.Span = outer.Span
		}
		return body()
	})
}

// attempt is like [importer.try]. If it succeeds, it appends what it has built
// to the current block.
func (im *importer) attempt(body func() []*ir.Value) (results []*ir.Value, err error) {
	block, err := im.try(func() *ir.Value {
		results = body()
		return ir.NewTuple()
	})
	if err != nil {
		return nil, err
	}
	for _, v := range block.Bindings {
		im.Append(v)
	}
	return results, nil
}

// rethrow fails with an error that try returned, at the place where it arose.
func (im *importer) rethrow(err error) {
	im.Span = ir.Span{}
	im.Failf("%w", err)
}

func (im *importer) unsupported(format string, args ...any) {
	im.Failf("%w", unsupportedf(format, args...))
}

// initialize defines the names of a graph's initializers. It skips one that is
// both unread and of an unsupported type.
func (im *importer) initialize(s *scope, g *pb.Graph) {
	for _, t := range g.Initializers {
		supported := t.Values != nil && len(t.Shape) <= ir.MaxRank
		switch {
		case !supported && im.model.unread.initializers[t]:
		case t.IsStrings():
			im.defineStrings(s, t)
		default:
			s.values[t.Name] = im.tensor(t)
		}
	}
}

// call converts a subgraph or the body of a function, in a new scope, and returns its outputs.
func (im *importer) call(s *scope, g *pb.Graph, args ...*ir.Value) []*ir.Value {
	im.depth++
	if im.depth > maxDepth {
		im.Failf("functions and subgraphs nest more than %d deep", maxDepth)
	}
	im.countNode()
	im.initialize(s, g)
	if len(args) > len(g.Inputs) {
		im.Failf("the body takes %d inputs, but is given %d", len(g.Inputs), len(args))
	}
	for i, arg := range args {
		s.values[g.Inputs[i].Name] = arg
	}
	outputs := im.run(s, g)
	im.refuseStringOutputs(s, g)
	im.depth--
	return outputs
}

// countNode counts one more node against [maxNodes].
func (im *importer) countNode() {
	im.converted++
	if im.converted > maxNodes {
		im.Failf("the model expands to more than %d nodes", maxNodes)
	}
}

// run converts the nodes of a graph whose inputs are defined, and returns its outputs.
func (im *importer) run(s *scope, g *pb.Graph) []*ir.Value {
	span := im.Span
	for _, n := range g.Nodes {
		im.convert(s, n)
	}
	im.Span = span
	outputs := make([]*ir.Value, len(g.Outputs))
	for i, output := range g.Outputs {
		outputs[i] = im.lookup(s, output.Name)
	}
	return outputs
}

func (im *importer) convert(s *scope, proto *pb.Node) {
	im.Span.Node = describe(proto) + s.caller
	im.countNode()
	n := newNode(im, s, proto)
	symbols := im.module.Symbols
	n.upgrade()
	n.passLabels()
	outputs := im.model.converters[proto.ID](n)
	n.refuseUnread()
	im.recordOrigins(symbols, n.args)
	for i, name := range n.wanted {
		if name == "" {
			continue
		}
		if i >= len(outputs) {
			im.unsupported("output %d, %q, is not one that the operator gives", i, name)
		}
		v := outputs[i]
		if v != nil {
			v = im.shortened(im.folded(v))
			n.noteSubBytes(outputs[i], v)
			if v.Name == "" && !v.IsAtom() {
				v.Name = name
			}
		}
		s.values[name] = v
	}
}

// describe returns what errors call a node. One with no name goes by its first output.
func describe(n *pb.Node) string {
	name := n.Name
	if name == "" && len(n.Outputs) > 0 {
		name = n.Outputs[0]
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return fmt.Sprintf("node %q (%v)", name, n.ID)
	}
	return `node "` + name + `" (` + n.String() + ")" // The name needs no escapes, and this is far faster than Sprintf.
}

// folded returns a constant or a shape.value in place of a small integer tensor whose elements
// are known. The arithmetic that led to it is then dead, and is swept away at the end.
func (im *importer) folded(v *ir.Value) *ir.Value {
	if v.IsAtom() || !isSmallInteger(v) || ops.ShapeValue.Is(v) {
		return v
	}
	if t := im.static.Constant(v); t != nil {
		return ir.NewConst(t)
	}
	if dims, ok := im.static.Dims(v); ok {
		shape, _ := v.Shape().Const()
		return ops.ShapeValue.Call(im.Builder, ops.ValueAttrs{Dims: dims, Shape: shape, DType: v.DType()})
	}
	return v
}

// sweep removes the bindings that nothing uses. One with an annotation stays, since it defines the
// symbols in that, and they may be all that is read of it.
func sweep(block *ir.Block, live map[*ir.Value]bool) {
	for leaf := range block.Result.Leaves() {
		live[leaf] = true
	}
	for _, v := range slices.Backward(block.Bindings) {
		if !live[v] && v.Annotation == nil {
			if op := v.Operator(); op == nil || !op.Effect {
				continue
			}
		}
		live[v] = true
		for operand := range v.Operands() {
			live[operand] = true
		}
		for _, inner := range v.Blocks() {
			sweep(inner, live)
		}
	}
	block.Bindings = slices.DeleteFunc(block.Bindings, func(v *ir.Value) bool { return !live[v] })
}

// inline converts a call of a function that the model defines.
func inline(n *node) []*ir.Value {
	f := n.model.functions[n.ID]
	call := &frame{opsets: f.Opsets, attributes: map[string]*pb.Attribute{}, caller: n.scope.caller}
	if call.caller == "" {
		call.caller = " in " + n.Span.Node
	}
	for _, a := range f.Defaults {
		call.attributes[a.Name] = a
	}
	for _, a := range n.Attributes {
		if given := n.attribute(a.Name); given != nil {
			call.attributes[a.Name] = given
		}
	}
	args := make([]*ir.Value, max(len(f.Inputs), len(n.args)))
	copy(args, n.args)
	return n.call(newScope(nil, call), &f.Graph, args...)
}
