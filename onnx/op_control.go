package onnx

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var controlOperators = operatorTable{title: "Control flow", converters: map[string]converter{
	"If": branch, "Loop": loopNode, "Scan": scan,
}}

// subgraph converts a graph that is an attribute of n.
func (n *node) subgraph(g *pb.Graph, args ...*ir.Value) []*ir.Value {
	return n.call(newScope(n.scope, n.scope.frame), g, args...)
}

// asCondition returns a condition as a scalar.
func (im *importer) asCondition(v *ir.Value) *ir.Value {
	if v == nil || v.DType() != tensor.Bool {
		im.Failf("the condition must be a bool")
	}
	return im.folded(im.scalar(v))
}

func branch(n *node) []*ir.Value {
	condition := n.asCondition(n.in(0))
	graphs := [2]*pb.Graph{n.graph("else_branch"), n.graph("then_branch")}
	if c := condition.Constant(); c != nil {
		return n.subgraph(graphs[c.At(0).Int()])
	}
	outside := n.module.Symbols
	otherwise, elseErr := n.arm(graphs[0])
	then, thenErr := n.arm(graphs[1])
	err := cmp.Or(thenErr, elseErr)
	outputs := slices.Concat(then.outputs, otherwise.outputs)
	if err == nil {
		if results := n.chooseOutputs(condition, then, otherwise, outside); results != nil {
			return results
		}
	}
	// No one type fits both arms. If the condition can be known, only one of them has to exist.
	if need := n.trace("the branch that runs", []*ir.Value{condition}); need != nil {
		n.Failf("%w", need)
	}
	if err != nil {
		n.rethrow(err)
	}
	if slices.ContainsFunc(outputs, isSequence) {
		if results := n.chooseSequences(condition, then, otherwise, outside); results != nil {
			return results
		}
	}
	n.unsupported("the branches give %v and %v, so the choice must not depend on data", then.block.Result.Type, otherwise.block.Result.Type)
	return nil
}

// arm converts one graph of a branch, into a block of its own.
func (n *node) arm(g *pb.Graph) (a arm, err error) {
	a.block, err = n.try(func() *ir.Value {
		a.outputs = n.subgraph(g)
		if slices.Contains(a.outputs, nil) {
			n.unsupported("whether an optional is empty must not depend on data")
		}
		return ir.NewTuple(a.outputs...)
	})
	return a, err
}

// chooseOutputs adds an if and returns its outputs, or returns nil if the arms' outputs do not fit
// one type as they are. It packs sequences only if an arm has done so.
func (im *importer) chooseOutputs(condition *ir.Value, then, otherwise arm, outside int) []*ir.Value {
	if slices.ContainsFunc(slices.Concat(then.outputs, otherwise.outputs), im.isPacked) {
		return im.chooseSequences(condition, then, otherwise, outside)
	}
	if result := im.choose(condition, then.block, otherwise.block); result != nil {
		return im.Fields(result)
	}
	return nil
}

// choose adds an if, or returns nil if its arms differ in more than their extents.
func (im *importer) choose(condition *ir.Value, then, otherwise *ir.Block) *ir.Value {
	fresh := map[[2]types.Dim]types.Dim{}
	t := join(then.Result.Type, otherwise.Result.Type, func(a, b types.Dim) types.Dim {
		pair := [2]types.Dim{a, b}
		if _, ok := fresh[pair]; !ok {
			fresh[pair] = im.Fresh()
		}
		return fresh[pair]
	})
	if t == nil {
		return nil
	}
	result := im.Emit(&ir.If{Then: then, Else: otherwise}, t, condition)
	if len(fresh) > 0 {
		result.Annotation = t
	}
	return result
}

// join returns a type that covers both a and b, or nil if they differ in more
// than their extents. For each pair of extents that differ, it uses what differ
// returns.
func join(a, b types.Type, differ func(a, b types.Dim) types.Dim) types.Type {
	switch a := a.(type) {
	case types.Tensor:
		b, ok := b.(types.Tensor)
		if !ok || a.DType != b.DType || a.Rank() != b.Rank() {
			return nil
		}
		shape := slices.Clone(a.Shape)
		for i, d := range b.Shape {
			if d != shape[i] {
				shape[i] = differ(shape[i], d)
			}
		}
		return types.Tensor{Shape: shape, DType: a.DType}
	case types.Tuple:
		b, ok := b.(types.Tuple)
		if !ok || len(a) != len(b) {
			return nil
		}
		fields := make(types.Tuple, len(a))
		for i := range fields {
			fields[i] = join(a[i], b[i], differ)
			if fields[i] == nil {
				return nil
			}
		}
		return fields
	}
	return nil
}

func isNeed(err error) bool {
	_, ok := errors.AsType[*NeedError](err)
	return ok
}

func loopNode(n *node) []*ir.Value {
	body := n.graph("body")
	l := loop{carried: n.args[min(2, len(n.args)):]}
	carried := len(l.carried)
	if len(body.Inputs) != 2+carried || len(body.Outputs) < 1+carried {
		n.Failf("the body has %d inputs and %d outputs, which do not suit %d carried values", len(body.Inputs), len(body.Outputs), carried)
	}
	if limit := n.optional(0); limit != nil {
		l.limit = n.folded(n.relu(n.cast(n.scalar(limit), tensor.Int64)))
		if len(body.Outputs) > 1+carried {
			l.count = new(n.extent(l.limit, "the trip count"))
		}
	}
	// The body's condition ends the loop even if the node gives none to begin with. That is how ONNX
	// Runtime reads it, and how ONNX Script writes a "for" with a "break".
	l.condition = n.asCondition(cmp.Or(n.optional(1), ops.Int(tensor.Bool, 1)))
	declared := func(i int, scalar *ir.Value) *ir.Value {
		return n.folded(n.reshape(scalar, ones(min(len(body.Inputs[i].Dims), 1))...))
	}
	l.body = func(i *ir.Value, state []*ir.Value) step {
		outputs := n.subgraph(body, append([]*ir.Value{declared(0, i), declared(1, ops.Int(tensor.Bool, 1))}, state...)...)
		return step{condition: n.asCondition(outputs[0]), carried: outputs[1 : 1+carried], rows: outputs[1+carried:]}
	}
	return n.loop(l)
}

func scan(n *node) []*ir.Value {
	body := n.graph("body")
	scanned := n.count("num_scan_inputs", 0)
	carried := len(body.Inputs) - scanned
	if carried < 0 || len(body.Outputs) < carried {
		n.Failf("the body has %d inputs and %d outputs, which do not suit %d scanned values", len(body.Inputs), len(body.Outputs), scanned)
	}
	if n.opset >= 9 {
		return n.scanBody(body, n.all(), carried, "scan_input_directions")
	}
	// Opset 8 scans each element of a batch.
	if n.arg(0) != nil {
		n.unsupported("sequence_lens is not supported")
	}
	var batches []*ir.Value
	for i := range body.Inputs {
		batches = append(batches, n.in(1+i))
	}
	return n.scanRows(nil, batches, func(_, inputs []*ir.Value) step {
		return step{rows: n.scanBody(body, inputs, carried, "directions")}
	})
}

func (n *node) scanBody(body *pb.Graph, inputs []*ir.Value, carried int, directions string) []*ir.Value {
	if len(inputs) != len(body.Inputs) {
		n.Failf("the body takes %d inputs, but is given %d", len(body.Inputs), len(inputs))
	}
	sequences := slices.Clone(inputs[carried:])
	axes := n.each("scan_input_axes", len(sequences), 0)
	backward := n.each(directions, len(sequences), 0)
	for i, x := range sequences {
		sequences[i] = n.reversedIf(n.move(x, axes[i], 0), backward[i] != 0)
	}
	results := n.scanRows(inputs[:carried], sequences, func(state, rows []*ir.Value) step {
		outputs := n.subgraph(body, slices.Concat(state, rows)...)
		return step{carried: outputs[:carried], rows: outputs[carried:]}
	})
	stacks := results[carried:]
	axes = n.each("scan_output_axes", len(stacks), 0)
	backward = n.each("scan_output_directions", len(stacks), 0)
	for i, y := range stacks {
		stacks[i] = n.move(n.reversedIf(y, backward[i] != 0), 0, axes[i])
	}
	return results
}

// each returns an attribute that has a value for each of count things.
func (n *node) each(name string, count, otherwise int) []int {
	values := n.ints(name)
	if len(values) == 0 {
		return slices.Repeat([]int{otherwise}, count)
	}
	if len(values) != count {
		n.Failf("%s must have %d values, but is %v", name, count, values)
	}
	return values
}

// reversedIf returns x, or if backward its rows in reverse.
func (b builder) reversedIf(x *ir.Value, backward bool) *ir.Value {
	if backward {
		return ops.Reversed(b.Builder, x, 0)
	}
	return x
}
