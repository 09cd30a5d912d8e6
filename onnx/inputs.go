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

func declaredInputs(g *pb.Graph) ([]Input, error) {
	weights, taken := map[string]bool{}, map[string]bool{}
	for _, t := range g.Initializers {
		weights[t.Name] = true
	}
	var inputs []Input
	for _, v := range g.Inputs {
		if weights[v.Name] {
			continue
		}
		dtype, err := v.Element.DType()
		switch {
		case taken[v.Name]:
			return nil, fmt.Errorf("two inputs are named %q", v.Name)
		case !v.IsTensor:
			return nil, unsupportedf("input %q is not a tensor", v.Name)
		case err != nil:
			return nil, unsupportedf("input %q: %w", v.Name, err)
		case len(v.Dims) > ir.MaxRank:
			return nil, fmt.Errorf("input %q has rank %d, and the limit is %d", v.Name, len(v.Dims), ir.MaxRank)
		}
		in := Input{Name: v.Name, DType: dtype, Ranked: v.Ranked}
		for _, d := range v.Dims {
			in.Shape = append(in.Shape, declaredDim(d))
		}
		taken[v.Name], inputs = true, append(inputs, in)
	}
	return inputs, nil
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
	params := make([]*ir.Value, len(im.model.inputs))
	for i, in := range im.model.inputs {
		if _, ok := known.shape(in.Name); !ok && !in.Ranked {
			im.needRanks(known)
		}
		t := types.Tensor{Shape: im.inputShape(in, known), DType: in.DType}
		if _, err := tensor.ByteSize(in.DType, constantExtents(t.Shape)); err != nil {
			im.Failf("input %q: %w", in.Name, err)
		}
		params[i] = ir.NewParam(in.Name, t)
		params[i].Span = im.Span
		top.values[in.Name], im.inputs[params[i]] = params[i], true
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

func (im *importer) needRanks(known Known) {
	need := &NeedError{span: im.Span, what: "the rank of an input"}
	for _, in := range im.model.inputs {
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
			shape[i], defined = im.Fresh(), false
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
		if top.values[name] = ir.NewConst(weights[name]); !types.Equal(old.Type, top.values[name].Type) {
			im.Failf("weight %q must be %v, but is %v", name, old.Type, top.values[name].Type)
		}
	}
}
