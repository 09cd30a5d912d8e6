package onnx

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
)

// A Converter builds the outputs of a node with b, and returns them in order, as tensors. It may
// apply an operator of its own, or decompose the node into those of package ops. To refuse the node
// it calls b.Failf, and the error names the file and the node.
//
// It may be called many times, and from several goroutines. It must not keep b or n.
type Converter func(b *ir.Builder, n Node) []*ir.Value

// registry holds the converters that [Register] has been given.
var registry struct {
	sync.RWMutex
	converters map[pb.ID]Converter
}

// Register gives a meaning to the nodes of one domain and type, in every model that is parsed
// afterwards. The default domain is "" or "ai.onnx". The converter takes the place of Tenon's own, if
// there is one, and of a function of that name in the model.
//
// Call it from an init function. It panics if the type is empty, the converter is nil, or the operator
// has been registered already.
func Register(domain, opType string, convert Converter) {
	id := pb.ID{Domain: domain, Op: opType}
	if domain == "ai.onnx" {
		id.Domain = ""
	}
	registry.Lock()
	defer registry.Unlock()
	switch {
	case opType == "" || convert == nil:
		panic(fmt.Sprintf("onnx.Register: operator %q needs a type and a converter", id))
	case registry.converters[id] != nil:
		panic(fmt.Sprintf("onnx.Register: operator %q is registered twice", id))
	case registry.converters == nil:
		registry.converters = map[pb.ID]Converter{}
	}
	registry.converters[id] = convert
}

// registered returns the converter that [Register] was given for an operator, or nil.
func registered(id pb.ID) converter {
	registry.RLock()
	convert := registry.converters[id]
	registry.RUnlock()
	if convert == nil {
		return nil
	}
	return func(n *node) []*ir.Value {
		outputs := convert(n.Builder, Node{n})
		for i, v := range outputs {
			if n.wants(i) && (v == nil || v.DType() == 0) {
				n.Failf("its converter gives no tensor for output %d, %q", i, n.Outputs[i])
			}
		}
		return outputs
	}
}

// A Node is what a [Converter] reads: the inputs and the attributes of one node of a model.
//
// Its methods do not return if the node is not as they require: the import ends with an error that
// names the node. So does an attribute that the converter has not asked for, since it may change the
// result.
type Node struct{ n *node }

// Opset returns the version of the node's domain that the model imports, or 0 if it names none.
func (n Node) Opset() int { return n.n.opset }

// NumInputs returns the number of inputs, counting those that an empty name leaves out.
func (n Node) NumInputs() int { return len(n.n.args) }

// NumOutputs returns the number of outputs, counting those that an empty name leaves out.
func (n Node) NumOutputs() int { return len(n.n.Outputs) }

// Input returns input i, which must be a tensor.
func (n Node) Input(i int) *ir.Value { return n.n.in(i) }

// OptionalInput is like [Node.Input], but returns nil if the input is left out.
func (n Node) OptionalInput(i int) *ir.Value { return n.n.optional(i) }

// ConstantInput returns the elements of input i, which the caller must not change. It is for a
// weight, or for a small operand such as an axis. If that is computed from the model's inputs, the
// model is compiled again for each value that they have.
func (n Node) ConstantInput(i int) *tensor.Tensor {
	v := n.Input(i)
	if t := v.Constant(); t != nil {
		return t
	}
	return n.n.fixed(v, fmt.Sprintf("input %q", n.n.Inputs[i]))
}

// Has reports whether the node has an attribute. That counts as asking for it, so it also serves
// to accept an attribute that does not change the result.
func (n Node) Has(name string) bool { return n.n.has(name) }

// Require requires that the node has each of the attributes.
func (n Node) Require(names ...string) { n.n.require(names...) }

// Int returns an attribute that is one integer, or otherwise if the node lacks it.
func (n Node) Int(name string, otherwise int64) int64 {
	return only(n.n, name, n.Ints(name), otherwise)
}

// Float returns an attribute that is one float, or otherwise if the node lacks it.
func (n Node) Float(name string, otherwise float64) float64 { return n.n.float(name, otherwise) }

// Text returns an attribute that is one string, or otherwise if the node lacks it.
func (n Node) Text(name, otherwise string) string { return n.n.text(name, otherwise) }

// Ints returns an attribute that is a list of integers, or nil if the node lacks it.
func (n Node) Ints(name string) []int64 { return slices.Clone(n.n.int64s(name)) }

// Floats returns an attribute that is a list of floats, or nil if the node lacks it.
func (n Node) Floats(name string) []float64 { return slices.Clone(n.n.floats(name)) }

// Texts returns an attribute that is a list of strings, or nil if the node lacks it.
func (n Node) Texts(name string) []string { return slices.Clone(n.n.texts(name)) }

// Tensor returns an attribute that is a tensor, or nil if the node lacks it.
func (n Node) Tensor(name string) *ir.Value {
	return n.n.tensorAttribute(name)
}
