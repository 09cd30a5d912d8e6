package tenon

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Port is an input or an output of a program.
type Port struct {
	Name string
	Type types.Tensor
	// AnyRank is set for an ONNX input that declares no shape. Its Type is then a scalar's.
	AnyRank bool
}

// String returns the port as it would be declared: "image: Tensor[(batch, 3), float32]".
func (p Port) String() string {
	if p.AnyRank {
		return fmt.Sprintf("%s: %v of any shape", p.Name, p.Type.DType)
	}
	return fmt.Sprintf("%s: %v", p.Name, p.Type)
}

// A signature is what a program, or one of its variants, takes and gives.
type signature struct {
	inputs, outputs []Port
	symbols         map[string]axis // Where each is first mentioned.
	repeats         []repeat
}

// A repeat is two axes of the inputs that have the same symbol.
type repeat struct{ first, again axis }

type axis struct {
	input string
	index int
}

// newSignature returns a signature that has no outputs.
func newSignature(inputs []Port) *signature {
	s := &signature{inputs: inputs, symbols: map[string]axis{}}
	for _, port := range inputs {
		for i, d := range port.Type.Shape {
			name, bare := d.Symbol()
			if first, seen := s.symbols[name]; bare && seen {
				s.repeats = append(s.repeats, repeat{first, axis{port.Name, i}})
			} else if bare && d != types.Any {
				s.symbols[name] = axis{port.Name, i}
			}
		}
	}
	return s
}

func signatureOf(main *ir.Def) (*signature, error) {
	var inputs []Port
	for _, p := range main.Fn.Params {
		t, ok := p.Type.(types.Tensor)
		if !ok {
			return nil, p.Span.Errorf("an input of @main must be a tensor, but %%%s is %v", p.Name, p.Type)
		}
		inputs = append(inputs, Port{Name: p.Name, Type: t})
	}
	s := newSignature(inputs)
	results, err := memory.FlattenType(main.Fn.Body.Result.Type)
	if err != nil {
		return nil, main.Span.Errorf("the result of @main must be a tensor or a tuple of them, but is %v", main.Fn.Body.Result.Type)
	}
	names, _ := main.Fn.Attrs.Get(ir.AttrOutputs).(ir.Array)
	for i, t := range results {
		port := Port{Name: "output" + strconv.Itoa(i), Type: t}
		if len(names) == len(results) {
			if name, ok := names[i].(ir.Text); ok {
				port.Name = string(name)
			}
		}
		s.outputs = append(s.outputs, port)
	}
	return s, nil
}

// declaredSignature returns the inputs that a model declares, less those that are weights.
func declaredSignature(model *onnx.Model, weights Values) *signature {
	var inputs []Port
	for _, in := range model.Inputs() {
		if weights[in.Name] == nil {
			inputs = append(inputs, Port{in.Name, types.Tensor{Shape: in.Shape, DType: in.DType}, !in.Ranked})
		}
	}
	return newSignature(inputs)
}

// check requires exactly the inputs of s, each of its dtype, its rank and its constant extents.
func (s *signature) check(inputs Values) error {
	present := 0
	for _, port := range s.inputs {
		t := inputs[port.Name]
		if t == nil {
			continue
		}
		if present++; !port.accepts(t) {
			return s.refuse("input %q is %v", port.Name, types.Of(t))
		}
	}
	if present == len(s.inputs) && present == len(inputs) {
		return nil
	}
	var missing, faults []string
	for _, port := range s.inputs {
		if inputs[port.Name] == nil {
			missing = append(missing, port.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if !slices.ContainsFunc(s.inputs, func(p Port) bool { return p.Name == name }) {
			faults = append(faults, fmt.Sprintf("there is no input %q%s", name, spell.Hint(name, slices.Values(missing))))
		}
	}
	for _, name := range missing {
		faults = append(faults, fmt.Sprintf("input %q is missing", name))
	}
	return s.refuse("%s", strings.Join(abridged(faults), "\n"))
}

func (p Port) accepts(t *tensor.Tensor) bool {
	if t.DType() != p.Type.DType {
		return false
	}
	return p.AnyRank || slices.EqualFunc(p.Type.Shape, t.Shape(), func(d types.Dim, extent int) bool {
		n, constant := d.Const()
		return !constant || n == int64(extent)
	})
}

// disagreement returns two axes that have one symbol and two extents.
func (s *signature) disagreement(inputs Values) (repeat, bool) {
	for _, r := range s.repeats {
		if first, again := r.first.in(inputs), r.again.in(inputs); first != again && min(first, again) >= 0 {
			return r, true
		}
	}
	return repeat{}, false
}

func (s *signature) agrees(inputs Values) bool {
	_, differ := s.disagreement(inputs)
	return !differ
}

// in returns the extent of a, or -1 if the inputs lack it.
func (a axis) in(inputs Values) int {
	if t := inputs[a.input]; t != nil && a.index < len(t.Shape()) {
		return t.Shape()[a.index]
	}
	return -1
}

// measure adds to symbols the extents that the inputs give them.
func (s *signature) measure(inputs Values, symbols map[string]int64) {
	for name, at := range s.symbols {
		symbols[name] = int64(at.in(inputs))
	}
}

// anyNegative reports whether the inputs make any of the dimensions negative.
func (s *signature) anyNegative(dims []types.Dim, inputs Values) bool {
	return slices.ContainsFunc(dims, func(d types.Dim) bool {
		n, err := d.Eval(func(name string) (int64, bool) {
			at, ok := s.symbols[name]
			return int64(at.in(inputs)), ok && at.in(inputs) >= 0
		})
		return err == nil && n < 0
	})
}

// refuse returns an error about the inputs, which shows those that the program takes.
func (s *signature) refuse(format string, args ...any) error {
	lines := []string{"the program takes no inputs"}
	if len(s.inputs) > 0 {
		lines[0] = "the program takes:"
	}
	for _, port := range s.inputs {
		lines = append(lines, "  "+port.String())
	}
	return fmt.Errorf("%w: %s\n%s", ErrInput, fmt.Sprintf(format, args...), strings.Join(abridged(lines), "\n"))
}

// abridged cuts a list that is too long to read.
func abridged(lines []string) []string {
	const most = 40
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("  and %d more", len(lines)-most))
}

// checkInputs refuses inputs that no variant could run. ONNX's labels assert nothing, and Relay's do.
func (p *Program) checkInputs(inputs Values) error {
	if err := p.signature.check(inputs); err != nil || p.source.declared != nil {
		return err
	}
	if r, differ := p.signature.disagreement(inputs); differ {
		return p.signature.refuse("axis %d of %q has extent %d, but axis %d of %q has %d",
			r.again.index, r.again.input, r.again.in(inputs), r.first.index, r.first.input, r.first.in(inputs))
	}
	return nil
}
