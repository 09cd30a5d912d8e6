package variants

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Port is an input or an output of a program.
type Port struct {
	Name    string
	Type    types.Tensor
	AnyRank bool // Whether an ONNX model declares no shape for it.
}

// String returns the port as it would be declared.
func (p Port) String() string {
	switch {
	case p.Type.DType == 0:
		return p.Name + ": of any type"
	case p.AnyRank:
		return fmt.Sprintf("%s: %v of any shape", p.Name, p.Type.DType)
	}
	return fmt.Sprintf("%s: %v", p.Name, p.Type)
}

// accepts reports whether t has the port's dtype, its rank and its constant extents.
func (p Port) accepts(t *tensor.Tensor) bool {
	if t.DType() != p.Type.DType {
		return false
	}
	return p.AnyRank || p.takesAsScalar(t) || slices.EqualFunc(p.Type.Shape, t.Shape(), func(d types.Dim, extent int) bool {
		n, constant := d.Const()
		return !constant || n == int64(extent)
	})
}

// takesAsScalar reports whether the port is a scalar, and t has one element but is not of rank 0. Many
// libraries have no tensor of rank 0, so their callers give a scalar the shape [1].
func (p Port) takesAsScalar(t *tensor.Tensor) bool {
	return len(t.Shape()) > 0 && p.Type.Rank() == 0 && !p.AnyRank && t.Len() == 1
}

// reshaped returns t, or a scalar in its place if the port takes it as one.
func (p Port) reshaped(t *tensor.Tensor) *tensor.Tensor {
	if p.takesAsScalar(t) {
		return tensor.FromScalar(t.At(0))
	}
	return t
}

// A signature is what a program, or one of its variants, takes and gives.
type signature struct {
	inputs, outputs []Port
	outputNames     map[string]bool
	draws           bool // Whether @main takes [ir.RandomState] after the inputs.

	symbols []symbol        // Those that are a whole extent of an input, in order.
	axes    map[string]axis // The same, by name.
	repeats []repeat

	// The inputs include the states, as a run finds them, but the outputs do not.
	states []stateOf
}

// An axis is one of an input, which is given by its position.
type axis struct{ input, index int }

// A symbol takes its value from the first axis that has it.
type symbol struct {
	name string
	axis
}

// A repeat is two axes of the inputs that have the same symbol.
type repeat struct{ first, again axis }

// newSignature returns a signature that has no outputs.
func newSignature(inputs []Port) *signature {
	s := &signature{inputs: inputs, axes: map[string]axis{}}
	for input, port := range inputs {
		for index, d := range port.Type.Shape {
			name, isSymbol := d.Symbol()
			if !isSymbol || d == types.Any {
				continue
			}
			here := axis{input, index}
			if first, seen := s.axes[name]; seen {
				s.repeats = append(s.repeats, repeat{first, here})
				continue
			}
			s.axes[name] = here
			s.symbols = append(s.symbols, symbol{name, here})
		}
	}
	return s
}

// signatureOf returns the signature of a @main that has been inferred.
func signatureOf(main *ir.Def) (*signature, error) {
	params, err := givenParams(main.Fn)
	if err != nil {
		return nil, err
	}
	carried, err := states.Of(main)
	if err != nil {
		return nil, err
	}
	var inputs []Port
	taken := map[string]bool{}
	for i, p := range params {
		ports, ok := portsOf(p)
		for _, state := range carried {
			switch i {
			case state.Param:
				ports[0].Type = state.Type
			case state.Length:
				ports = nil
			}
		}
		if !ok {
			return nil, p.Span.Errorf("an input of @main must be a tensor or a tuple of them, but %%%s is %v", p.Name, p.Type)
		}
		for _, port := range ports {
			if taken[port.Name] {
				return nil, p.Span.Errorf("two inputs of @main are named %q", port.Name)
			}
			taken[port.Name] = true
		}
		inputs = append(inputs, ports...)
	}
	results, err := memory.FlattenType(main.Fn.Body.Result.Type)
	if err != nil {
		return nil, main.Span.Errorf("the result of @main must be a tensor or a tuple of them, but is %v", main.Fn.Body.Result.Type)
	}
	s := newSignature(inputs)
	s.draws = len(params) < len(main.Fn.Params)
	s.outputNames = map[string]bool{}
	for i, name := range states.OutputNames(main.Fn, len(results)) {
		if !slices.ContainsFunc(carried, func(state states.State) bool { return state.Result == i }) {
			s.outputs = append(s.outputs, Port{Name: name, Type: results[i]})
			s.outputNames[name] = true
		}
	}
	for _, state := range carried {
		s.addState(state, main.Fn, results)
	}
	return s, nil
}

// addState notes a state of @main, and the symbol of its capacity if it has one.
func (s *signature) addState(state states.State, main *ir.Function, results []types.Tensor) {
	own := stateOf{State: state, next: state.Type.Shape}
	buffer := main.Params[state.Param]
	if !state.InPlace {
		own.next = results[state.Result].Shape
	} else if kept := keptOf(main, buffer); kept != nil {
		own.next = kept.Shape()
	}
	if state.Length != states.None {
		own.capacity, _ = buffer.Shape()[state.Axis].Symbol()
		input := slices.IndexFunc(s.inputs, func(p Port) bool { return p.Name == state.Input })
		s.symbols = append(s.symbols, symbol{own.capacity, axis{input, capacityIndex}})
	}
	s.states = append(s.states, own)
}

// keptOf returns the view of a state's buffer that a lowered @main keeps, or nil.
func keptOf(main *ir.Function, buffer *ir.Value) *ir.Value {
	for _, v := range slices.Backward(main.Body.Bindings) {
		if memory.StateKeep.Is(v) && memory.View.Is(v.Args[0]) && v.Args[0].Args[0] == buffer && v.Args[0].Rank() == buffer.Rank() {
			return v.Args[0]
		}
	}
	return nil
}

// givenParams returns the parameters of @main that the caller gives: all but [ir.RandomState].
func givenParams(main *ir.Function) ([]*ir.Value, error) {
	at := slices.IndexFunc(main.Params, func(p *ir.Value) bool { return p.Name == ir.RandomState })
	if at < 0 {
		return main.Params, nil
	}
	state, want := main.Params[at], types.Tensor{Shape: types.Ints(2), DType: tensor.Uint64}
	if at != len(main.Params)-1 || !types.Equal(state.Type, want) {
		return nil, state.Span.Errorf("%%%s must be the last parameter of @main, and must be %v", state.Name, want)
	}
	return main.Params[:at], nil
}

// unknown returns an argument for each input, of which nothing is known.
func (s *signature) unknown() arguments {
	args := make(arguments, len(s.inputs))
	for i, port := range s.inputs {
		args[i].name = port.Name
	}
	return args
}

// takes reports whether the arguments are named as the inputs are.
func (s *signature) takes(args arguments) bool {
	return slices.EqualFunc(s.inputs, args, func(p Port, arg argument) bool { return p.Name == arg.name })
}

// disagreement returns two axes that have one symbol, and to which the arguments give different extents.
func (s *signature) disagreement(args arguments) (repeat, bool) {
	for _, r := range s.repeats {
		first, again := args.extent(r.first), args.extent(r.again)
		if first != again && first != unknownExtent && again != unknownExtent {
			return r, true
		}
	}
	return repeat{}, false
}

func (s *signature) agrees(args arguments) bool {
	_, differ := s.disagreement(args)
	return !differ
}

// measure adds to symbols the values that the arguments give them.
func (s *signature) measure(args arguments, symbols map[string]int64) {
	for _, symbol := range s.symbols {
		if n := args.extent(symbol.axis); n != unknownExtent {
			symbols[symbol.name] = n
		}
	}
}

// anyNegative reports whether the arguments are known to make any of the dimensions negative.
func (s *signature) anyNegative(dims []types.Dim, args arguments) bool {
	return slices.ContainsFunc(dims, func(d types.Dim) bool {
		n, err := d.Eval(func(name string) (int64, bool) {
			at, ok := s.axes[name]
			extent := args.extent(at)
			return extent, ok && extent != unknownExtent
		})
		return err == nil && n < 0
	})
}
