package onnx

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// This file gives the operators of opsets 1 to 6 their own meaning. It restates the inputs and the
// attributes of such a node as a later opset has them, so the converters know only the later forms.

// An upgrade restates the nodes of one operator whose opset is below a version.
type upgrade struct {
	below   int
	restate func(n *node)
}

var upgrades = map[string]upgrade{
	"Add": {7, alignOperands}, "Sub": {7, alignOperands}, "Mul": {7, alignOperands}, "Div": {7, alignOperands},
	"Pow": {7, alignOperands}, "And": {7, alignOperands}, "Or": {7, alignOperands}, "Xor": {7, alignOperands},
	"Equal": {7, alignOperands}, "Less": {7, alignOperands}, "Greater": {7, alignOperands},

	"RNN": {7, ignoreOutputSequence}, "GRU": {7, ignoreOutputSequence}, "LSTM": {7, ignoreOutputSequence},

	"BatchNormalization": {7, upgradeBatchNorm},
	"Cast":               {6, upgradeCast},
	"Clip":               {6, upgradeClip},
	"Concat":             {4, func(n *node) { n.setDefault(pb.Attribute{Name: "axis", Ints: []int64{1}}) }},
	"Dropout":            {7, upgradeDropout},
	"Gemm":               {7, func(n *node) { n.ignore("broadcast") }},
	"PRelu":              {7, upgradePRelu},
	"Pad":                {2, upgradePad},
	"Reshape":            {5, func(n *node) { n.args = []*ir.Value{n.in(0), n.operand("shape", 1)} }},
	"Selu":               {6, upgradeSelu},
	"Split":              {2, upgradeSplit},
	"Tile":               {6, upgradeTile},
	"Upsample":           {7, upgradeUpsample},
}

// upgrade restates n, if it applies an operator of the default domain that has since changed.
func (n *node) upgrade() {
	if n.Domain != "" || n.opset >= 7 || n.model.functions[n.ID] != nil || registered(n.ID) != nil {
		return
	}
	n.ignore("consumed_inputs") // It only lets a runtime overwrite an input.
	if u, ok := upgrades[n.Op]; ok && n.opset < u.below {
		u.restate(n)
	}
}

// set gives n an attribute, in place of any of that name. The model's own node is left as it is.
func (n *node) set(a pb.Attribute) {
	restated := *n.Node
	restated.Attributes = slices.DeleteFunc(slices.Clone(n.Attributes), func(old *pb.Attribute) bool { return old.Name == a.Name })
	restated.Attributes = append(restated.Attributes, &a)
	n.Node = &restated
	if n.read == nil {
		n.read = map[string]bool{}
	}
}

// setDefault gives n an attribute, unless it has one of that name.
func (n *node) setDefault(a pb.Attribute) {
	if !n.has(a.Name) {
		n.set(a)
	}
}

// alignOperands restates the old broadcast, in which the axes of the second operand match those of
// the first from a given axis on. NumPy's rule matches the last axes, so axes of extent 1 are appended.
func alignOperands(n *node) {
	left, right := n.in(0), n.in(1)
	broadcast := n.flag("broadcast", false)
	hasAxis := n.has("axis")
	if !broadcast || !hasAxis || right.Shape().Len().Is(1) {
		return
	}
	axis := n.axis(0, left.Rank())
	trailing := left.Rank() - axis - right.Rank()
	if trailing < 0 {
		n.Failf("%v does not fit within %v from axis %d on", right.Type, left.Type, axis)
	}
	n.args[1] = n.reshape(right, slices.Concat(right.Shape(), ones(trailing))...)
}

// ignoreOutputSequence accepts an attribute that only says whether the first output may be left out.
func ignoreOutputSequence(n *node) { n.ignore("output_sequence") }

func upgradeBatchNorm(n *node) {
	training := int64(1)
	if n.flag("is_test", false) {
		training = 0
	}
	n.set(pb.Attribute{Name: "training_mode", Ints: []int64{training}})
}

func upgradeDropout(n *node) {
	if !n.flag("is_test", false) {
		ratio := ops.Float(tensor.Float32, n.float("ratio", 0.5))
		n.args = []*ir.Value{n.in(0), ratio, ops.Int(tensor.Bool, 1)}
	}
}

// elementTypeNames lists the names that an old Cast gives its type by, in the order of their codes.
var elementTypeNames = []string{
	"UNDEFINED", "FLOAT", "UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64", "STRING", "BOOL", "FLOAT16", "DOUBLE", "UINT32", "UINT64",
}

func upgradeCast(n *node) {
	if to := n.attribute("to"); to != nil && len(to.Strings) > 0 {
		code := slices.Index(elementTypeNames, n.choice("to", elementTypeNames...))
		n.set(pb.Attribute{Name: "to", Ints: []int64{int64(code)}})
	}
}

func upgradeClip(n *node) {
	n.setDefault(pb.Attribute{Name: "min", Floats: []float64{math.Inf(-1)}})
	n.setDefault(pb.Attribute{Name: "max", Floats: []float64{math.Inf(1)}})
}

// upgradePRelu lays a vector of slopes along the channels, where later opsets lay it along the last axis.
func upgradePRelu(n *node) {
	x, slope := n.in(0), n.in(1)
	if slope.Rank() == 1 && x.Rank() > 2 && !slope.Shape()[0].Differs(x.Shape()[1]) {
		n.args[1] = n.along(slope, 1, x.Rank())
	}
}

func upgradePad(n *node) {
	if n.has("paddings") {
		n.set(pb.Attribute{Name: "pads", Ints: n.int64s("paddings")})
	}
}

func upgradeSelu(n *node) {
	n.setDefault(pb.Attribute{Name: "alpha", Floats: []float64{1.6732}})
	n.setDefault(pb.Attribute{Name: "gamma", Floats: []float64{1.0507}})
}

// upgradeSplit reads sizes that have the dtype of the data.
func upgradeSplit(n *node) {
	if sizes := n.optional(1); sizes != nil {
		n.args[1] = n.cast(sizes, tensor.Int64)
	}
}

// upgradeTile turns a number of copies and an axis into repeats for every axis.
func upgradeTile(n *node) {
	if n.optional(2) == nil {
		return
	}
	x := n.in(0)
	copies := n.extent(n.cast(n.in(1), tensor.Int64), "the number of copies")
	axis := n.Axis(n.fixedInt(n.cast(n.in(2), tensor.Int64), "the axis"), x.Rank())
	repeats := ones(x.Rank()).With(axis, copies)
	n.args = []*ir.Value{x, ops.Extents(n.Builder, tensor.Int64, repeats)}
}

func upgradeUpsample(n *node) {
	if n.text("mode", "nearest") == "bilinear" {
		n.set(pb.Attribute{Name: "mode", Strings: []string{"linear"}})
	}
	if !n.has("scales") {
		n.require("height_scale", "width_scale")
		n.set(pb.Attribute{Name: "scales", Floats: []float64{1, 1, n.float("height_scale", 1), n.float("width_scale", 1)}})
	}
}
