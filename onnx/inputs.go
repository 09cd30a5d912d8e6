package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// declaredInputs returns the inputs that have no initializer.
func declaredInputs(g *pb.Graph) ([]Input, error) {
	initializers := initializersByName(g)
	taken := map[string]bool{}
	var inputs []Input
	for _, v := range g.Inputs {
		if initializers[v.Name] != nil {
			continue
		}
		if taken[v.Name] {
			return nil, fmt.Errorf("two inputs are named %q", v.Name)
		}
		taken[v.Name] = true
		in, err := declaration(v)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func initializersByName(g *pb.Graph) map[string]*pb.Tensor {
	byName := make(map[string]*pb.Tensor, len(g.Initializers))
	for _, t := range g.Initializers {
		byName[t.Name] = t
	}
	return byName
}

// declaration reads the type that the file gives to an input, or to an output.
func declaration(v pb.Value) (Input, error) {
	dtype, err := v.Element.DType()
	switch {
	case !v.IsTensor:
		return Input{}, unsupportedf("input %q is not a tensor", v.Name)
	case err != nil:
		return Input{}, unsupportedf("input %q: %w", v.Name, err)
	case len(v.Dims) > ir.MaxRank:
		return Input{}, fmt.Errorf("input %q has rank %d, and the limit is %d", v.Name, len(v.Dims), ir.MaxRank)
	}
	in := Input{Name: v.Name, DType: dtype, Ranked: v.Ranked}
	for _, d := range v.Dims {
		in.Shape = append(in.Shape, declaredDim(d))
	}
	return in, nil
}

// OptionalInputs returns the inputs of the graph that have an initializer, in order. The initializer
// is a default, which is a constant of the module unless [Known.Overridden] names the input.
func (m *Model) OptionalInputs() []Input {
	initializers := initializersByName(m.graph)
	var inputs []Input
	for _, v := range m.graph.Inputs {
		initializer := initializers[v.Name]
		if initializer == nil {
			continue
		}
		delete(initializers, v.Name) // An input that is listed twice counts once.
		if !v.IsTensor {             // The file gives it no type, so the initializer does.
			v = pb.Value{Name: v.Name, IsTensor: true, Element: initializer.Element}
		}
		in, err := declaration(v)
		if err == nil { // Otherwise no tensor has its type, so no run could give it.
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// InitializerBytes returns the size of the elements of each of the graph's initializers, by name.
func (m *Model) InitializerBytes() map[string]int {
	sizes := make(map[string]int, len(m.graph.Initializers))
	for _, t := range m.graph.Initializers {
		sizes[t.Name] = 0
		if t.Values != nil {
			sizes[t.Name] = len(t.Values.Bytes())
		}
	}
	return sizes
}

// An Output is a result of the graph, as the file declares it. A file need not declare its type, and
// then it has no DType and is not Ranked.
type Output Input

// Outputs returns the outputs of the graph, in order. [Model.Import] does not rely on their types.
func (m *Model) Outputs() []Output {
	outputs := make([]Output, len(m.graph.Outputs))
	for i, v := range m.graph.Outputs {
		declared, err := declaration(v)
		if err != nil {
			declared = Input{Name: v.Name}
		}
		outputs[i] = Output(declared)
	}
	return outputs
}

// inputsGiven returns the inputs that a run gives: the required ones, and then those it overrides.
func (m *Model) inputsGiven(known Known) []Input {
	if len(known.Overridden) == 0 {
		return m.inputs
	}
	overridden := slices.DeleteFunc(m.OptionalInputs(), func(in Input) bool { return !known.Overridden[in.Name] })
	return slices.Concat(m.inputs, overridden)
}

func declaredDim(d pb.Dim) types.Dim {
	switch {
	case d.Size >= 0:
		return types.Int(d.Size)
	case d.Label == "" || strings.HasPrefix(d.Label, "?"): // Fresh symbols begin so.
		return types.Any
	case strings.TrimRight(d.Label, "_") == "threads": // That symbol is the number of workers.
		return types.Sym(d.Label + "_")
	}
	return types.Sym(d.Label)
}

// sharesLabels reports whether any label names two dimensions of the inputs.
func sharesLabels(inputs []Input) bool {
	seen := map[types.Dim]bool{}
	for _, in := range inputs {
		for _, d := range in.Shape {
			if seen[d] {
				return true
			}
			_, labelled := d.Symbol()
			seen[d] = labelled && d != types.Any
		}
	}
	return false
}

// parameters returns the parameters of @main, and defines the inputs' names.
func (im *importer) parameters(top *scope, known Known) []*ir.Value {
	inputs := im.model.inputsGiven(known)
	params := make([]*ir.Value, len(inputs))
	for i, in := range inputs {
		if _, ok := known.shape(in.Name); !ok && !in.Ranked {
			im.needRanks(known)
		}
		t := types.Tensor{Shape: im.inputShape(in, known), DType: in.DType}
		if _, err := tensor.ByteSize(in.DType, constantExtents(t.Shape)); err != nil {
			im.Failf("input %q: %w", in.Name, err)
		}
		params[i] = ir.NewParam(in.Name, t)
		params[i].Span = im.Span
		top.values[in.Name] = params[i]
		im.inputs[params[i]] = true
		if value := known.Values[in.Name]; value != nil {
			if value.DType() != in.DType {
				im.Failf("input %q must be %v, but is %v", in.Name, in.DType, value.DType())
			}
			top.values[in.Name] = ir.NewConst(value.Clone())
		}
	}
	return params
}

// constantExtents leaves out the extents that are symbolic.
func constantExtents(s types.Shape) (extents []int) {
	for _, d := range s {
		if n, ok := d.Const(); ok {
			extents = append(extents, int(n))
		}
	}
	return extents
}

func (k Known) shape(input string) ([]int, bool) {
	if value := k.Values[input]; value != nil {
		return value.Shape(), true
	}
	shape, ok := k.Shapes[input]
	return shape, ok
}

// needRanks ends the import, by asking for the shape of each input whose rank
// is unknown.
func (im *importer) needRanks(known Known) {
	need := &NeedError{span: im.Span, what: "the rank of an input"}
	for _, in := range im.model.inputsGiven(known) {
		if _, ok := known.shape(in.Name); !ok && !in.Ranked {
			need.Shapes = append(need.Shapes, in.Name)
		}
	}
	im.Failf("%w", need)
}

func (im *importer) inputShape(in Input, known Known) types.Shape {
	if extents, ok := known.shape(in.Name); ok {
		shape := types.Ints(extents...)
		fits := slices.EqualFunc(in.Shape, shape, func(declared, given types.Dim) bool {
			_, fixed := declared.Const()
			return !fixed || declared == given
		})
		if in.Ranked && !fits || len(shape) > ir.MaxRank {
			im.Failf("%w: input %q must have shape %v, but has %v", ir.ErrShape, in.Name, in.Shape, shape)
		}
		return shape
	}
	shape := slices.Clone(in.Shape)
	for i, d := range shape {
		if _, fixed := d.Const(); fixed {
			continue
		}
		_, defined := im.origins[d]
		if d == types.Any || defined && known.Distinct {
			shape[i] = im.Fresh()
			defined = false
		}
		if !defined {
			im.origins[shape[i]] = origin{input: in.Name}
		}
	}
	return shape
}

func (im *importer) replaceWeights(top *scope, weights map[string]*tensor.Tensor) {
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		old, ok := top.values[name]
		if !ok {
			continue
		}
		top.values[name] = ir.NewConst(weights[name])
		if !types.Equal(old.Type, top.values[name].Type) {
			im.Failf("weight %q must be %v, but is %v", name, old.Type, top.values[name].Type)
		}
	}
}
