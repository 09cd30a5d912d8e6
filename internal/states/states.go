// Package states reads and writes the attribute by which @main says what it carries from run to run.
//
// A state is a parameter of @main together with the result that feeds it in the next run:
//
//	def @main(%x: ..., %past: Tensor[(1, n, 64), float32],
//	          outputs=["y", "present"], state=[{input="past", output="present", axis=1}])
//
// As written there, the state alternates between two places: a run reads the parameter from one, and
// writes the result to the other. The pass "state" may put it in place instead. Its parameter is then
// its whole buffer, whose extent along the axis is the capacity, and it has no result. If it grows, the
// next parameter is an empty tensor whose first extent is its length:
//
//	def @main(%x: ..., %past: Tensor[(1, ?1, 64), float32], %past.length: Tensor[(n, 0), bool],
//	          outputs=["y"], state=[{input="past", output="present", axis=1, in_place=1}])
package states

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Attr is the name of the attribute.
const Attr = "state"

// None stands for an axis, a parameter or a result that a state does not have.
const None = -1

// A Declaration is one entry of the attribute.
type Declaration struct {
	Input, Output string
	Axis          int  // The one along which the state grows, or [None].
	Half          bool // Whether it is to be stored in float16.
	InPlace       bool
}

// Grows reports whether the state has a length and a capacity.
func (d Declaration) Grows() bool { return d.Axis != None }

// Declare sets the attribute of a function.
func Declare(main *ir.Function, list []Declaration) {
	var records ir.Array
	for _, d := range list {
		fields := ir.Attrs{{Name: "input", Value: ir.Text(d.Input)}, {Name: "output", Value: ir.Text(d.Output)}}
		if d.Grows() {
			fields = fields.With("axis", ir.Dim{Dim: types.Int(d.Axis)})
		}
		if d.Half {
			fields = fields.With("float16", ir.Dim{Dim: types.Int(1)})
		}
		if d.InPlace {
			fields = fields.With("in_place", ir.Dim{Dim: types.Int(1)})
		}
		records = append(records, ir.Record{Fields: fields})
	}
	main.Attrs = main.Attrs.With(Attr, records)
}

// Declared returns the entries of the attribute, if @main has it. The module need not be typed.
func Declared(main *ir.Def) ([]Declaration, error) {
	attr := main.Fn.Attrs.Get(Attr)
	records, isList := attr.(ir.Array)
	if attr != nil && !isList {
		return nil, malformed(main)
	}
	var list []Declaration
	for _, literal := range records {
		record, _ := literal.(ir.Record)
		input, hasInput := record.Fields.Get("input").(ir.Text)
		output, hasOutput := record.Fields.Get("output").(ir.Text)
		axis, grows := ir.Integer(record.Fields.Get("axis"))
		if !hasInput || !hasOutput || axis < 0 || axis >= ir.MaxRank {
			return nil, malformed(main)
		}
		d := Declaration{Input: string(input), Output: string(output), Axis: None}
		d.Half = record.Fields.Flag("float16")
		d.InPlace = record.Fields.Flag("in_place")
		if grows {
			d.Axis = int(axis)
		}
		list = append(list, d)
	}
	return list, nil
}

func malformed(main *ir.Def) error {
	return main.Span.Errorf(`the attribute %s must be a list such as [{input="past", output="present", axis=2}]`, Attr)
}

// A State is a declaration, with the positions of what it names.
type State struct {
	Declaration
	Param  int // Among the parameters.
	Length int // The parameter that gives the length of a state that grows in place, or [None].
	Result int // Among the flattened results, or [None] if the state is in place.
	// Type is that of what the state holds as a run begins, with its length along the axis.
	Type types.Tensor
}

// Of returns the states of a typed @main.
func Of(main *ir.Def) ([]State, error) {
	declared, err := Declared(main)
	if err != nil || len(declared) == 0 {
		return nil, err
	}
	results, err := memory.FlattenType(main.Fn.Body.Result.Type)
	if err != nil {
		return nil, main.Span.Errorf("the result of @main: %w", err)
	}
	names := OutputNames(main.Fn, len(results))
	list := make([]State, len(declared))
	for i, d := range declared {
		if slices.ContainsFunc(declared[:i], func(other Declaration) bool { return other.Input == d.Input || other.Output == d.Output }) {
			return nil, main.Span.Errorf("input %q or output %q belongs to two states", d.Input, d.Output)
		}
		list[i] = State{Declaration: d, Length: None, Result: None}
		err := list[i].findParams(main.Fn.Params)
		if err == nil && !d.InPlace {
			err = list[i].findResult(names, results)
		}
		if err != nil {
			return nil, main.Span.Errorf("the state %q: %w", d.Input, err)
		}
	}
	return list, nil
}

func (s *State) findParams(params []*ir.Value) error {
	s.Param = slices.IndexFunc(params, func(p *ir.Value) bool { return p.Name == s.Input })
	if s.Param < 0 || params[s.Param].DType() == 0 {
		return fmt.Errorf("@main has no parameter %%%s that is a tensor", s.Input)
	}
	s.Type = params[s.Param].Type.(types.Tensor)
	if s.Axis >= s.Type.Rank() {
		return fmt.Errorf("%v has no axis %d", s.Type, s.Axis)
	}
	if s.Half && (s.InPlace || s.Type.DType != tensor.Float32) {
		return fmt.Errorf("float16 is for a state of float32 that is not yet in place, but it is %v", s.Type)
	}
	if !s.InPlace || !s.Grows() {
		return nil
	}
	s.Length = s.Param + 1
	if s.Length == len(params) || params[s.Length].Name != LengthName(s.Input) || !isLength(params[s.Length]) {
		return fmt.Errorf("it grows in place, so the next parameter must be %%%s: %v", LengthName(s.Input), LengthType(types.Sym("n")))
	}
	s.Type.Shape = s.Type.Shape.With(s.Axis, params[s.Length].Shape()[0])
	return nil
}

func (s *State) findResult(names []string, results []types.Tensor) error {
	s.Result = slices.Index(names, s.Output)
	if s.Result < 0 {
		return fmt.Errorf("@main has no output %q", s.Output)
	}
	result := results[s.Result]
	if result.DType != s.Type.DType || result.Rank() != s.Type.Rank() {
		return fmt.Errorf("it is %v, but its output %q is %v", s.Type, s.Output, result)
	}
	return nil
}

// LengthName returns the name of the parameter that gives a state's length.
func LengthName(input string) string { return input + ".length" }

// LengthType returns the type of that parameter. It has no elements, and serves only to define a symbol.
func LengthType(length types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{length, types.Int(0)}, DType: tensor.Bool}
}

func isLength(param *ir.Value) bool {
	return param.Rank() > 0 && types.Equal(param.Type, LengthType(param.Shape()[0]))
}

// OutputNames returns the names of the flattened results of @main, given their number.
func OutputNames(main *ir.Function, results int) []string {
	given, _ := main.Attrs.Get(ir.AttrOutputs).(ir.Array)
	names := make([]string, results)
	for i := range names {
		names[i] = "output" + strconv.Itoa(i)
		if len(given) != results {
			continue
		}
		if name, ok := given[i].(ir.Text); ok {
			names[i] = string(name)
		}
	}
	return names
}
