package onnx

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Model is a parsed file. It is immutable, and safe to share between goroutines.
type Model struct {
	source     *ir.Source
	graph      *pb.Graph
	opsets     pb.Opsets
	functions  map[pb.ID]*pb.Function
	converters map[pb.ID]converter // Those of the operators that the model applies.
	inputs     []Input
	unread     unread
	about      pb.About

	scaleDTypes sync.Map // A cache: see [importer.scaleDType].
}

// An Input is a value that each run is given.
type Input struct {
	Name  string
	DType tensor.DType
	// Shape has a symbol for each label, and [types.Any] for a dimension that has none.
	Shape types.Shape
	// Ranked is false if the file gives no shape at all.
	Ranked bool
}

// Known is what the caller knows about a run, beyond what the file declares.
type Known struct {
	// Shapes and Values specialise the module for the inputs that they name.
	Shapes map[string][]int
	Values map[string]*tensor.Tensor
	// Weights replace the initializers of the same names.
	Weights map[string]*tensor.Tensor
	// Overridden holds the [Model.OptionalInputs] that the run gives. They are the last parameters.
	Overridden map[string]bool
	// Distinct gives each dimension of the inputs its own symbol, even where
	// labels are equal. It also stops the importer from assuming that the inputs
	// are large enough: see [Assumed].
	Distinct bool
	// Exact, together with Distinct, stops the importer from assuming anything.
	// Without it, an extent that the graph computes for Reshape is assumed to be
	// neither 0 nor -1, which have meanings of their own.
	Exact bool
	// Runs, unless it is nil, reports whether the device runs a kernel family that not every device has.
	// If it does not, the importer spells the operator out in the families that all devices have.
	Runs func(kernel.Family) bool
}

// Parse reads a model, which errors call by its path. Its weights stay slices of data, and of
// the files that external returns, so none of those may change while the model or a module made
// from it is in use. External is given a path within the model's folder, and may be nil.
//
// If the model applies operators that are not supported, the error lists them all, and wraps
// [errors.ErrUnsupported].
func Parse(path string, data []byte, external func(location string) ([]byte, error)) (*Model, error) {
	return ParseFor(path, data, external, nil)
}

// ParseFor is like [Parse], but the model gives only the named outputs, in that order, or all if none
// is named. The operators that only the others need do not have to be supported. For a name that the
// model lacks, the error wraps an [*OutputError].
func ParseFor(path string, data []byte, external func(location string) ([]byte, error), outputs []string) (*Model, error) {
	m := &Model{source: &ir.Source{Path: path}}
	file, err := pb.Decode(data, external)
	if err == nil && len(outputs) > 0 {
		err = narrow(file.Graph, outputs)
	}
	if err == nil {
		m.graph, m.opsets = file.Graph, file.Opsets
		m.about = file.About
		err = m.resolve(file.Functions)
	}
	if err == nil {
		m.inputs, err = declaredInputs(m.graph)
	}
	if err != nil {
		return nil, &ir.Error{Span: ir.Span{Source: m.source}, Err: err}
	}
	m.unread = m.findUnread()
	return m, nil
}

// Inputs returns the inputs of the graph, in order, less those that have an initializer.
func (m *Model) Inputs() []Input { return slices.Clone(m.inputs) }

// Import returns a new module, whose @main takes the [Model.Inputs] and returns the output, or a
// tuple of the outputs, which its attribute [ir.AttrOutputs] names. If the model draws random numbers,
// @main also takes [ir.RandomState].
//
// It returns a [*NeedError] if it has to know more, and may do so again once it has been told.
func (m *Model) Import(known Known) (*ir.Module, error) {
	im := newImporter(m)
	module, err := im.build(known)
	if need, ok := errors.AsType[*NeedError](err); ok {
		return nil, need
	}
	if need := im.needShapes(); errors.Is(err, types.ErrOverflow) && need != nil {
		return nil, need // The extents have grown too complicated to write down.
	}
	if err != nil && !known.Distinct && (sharesLabels(m.inputsGiven(known)) || len(im.assumed) > 0) {
		known.Distinct = true // What has been taken for granted may be what is wrong.
		return m.Import(known)
	}
	if err != nil && !known.Exact && len(im.assumed) > 0 {
		known.Exact = true
		return m.Import(known)
	}
	return module, err
}

func (im *importer) build(known Known) (*ir.Module, error) {
	m := im.model
	if !known.Distinct {
		im.static.Suppose = im.suppose
	}
	im.exact = known.Exact
	if known.Runs != nil {
		im.runs = known.Runs
	}
	main := &ir.Function{}
	top := newScope(nil, &frame{opsets: m.opsets})
	body, err := im.try(func() *ir.Value {
		im.initialize(top, m.graph)
		im.replaceWeights(top, known.Weights)
		main.Params = im.parameters(top, known)
		return im.result(im.run(top, m.graph))
	})
	if err != nil {
		return nil, err
	}
	checks, err := im.try(im.checkAssumptions)
	if err != nil {
		return nil, err
	}
	body.Bindings = append(checks.Bindings, body.Bindings...)
	main.Attrs = m.attrs(top.outputLabels(m.graph))
	main.Params = append(main.Params, im.random.parameters()...)
	main.Body = body
	sweep(body, map[*ir.Value]bool{})
	im.module.Defs = []*ir.Def{{Name: ir.Main, Fn: main, Type: main.Type(), Span: ir.Span{Source: m.source}}}
	return im.module, nil
}

func (im *importer) result(outputs []*ir.Value) *ir.Value {
	for i, v := range outputs {
		if v == nil || v.DType() == 0 {
			im.unsupported("output %q is not a tensor", im.model.graph.Outputs[i].Name)
		}
	}
	switch len(outputs) {
	case 0:
		im.Failf("the graph has no outputs")
	case 1:
		return outputs[0]
	}
	return ir.NewTuple(outputs...)
}

// An unsupportedError is an error about something that is valid ONNX.
type unsupportedError struct{ error }

func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

func unsupportedf(format string, args ...any) error {
	return unsupportedError{fmt.Errorf(format, args...)}
}
