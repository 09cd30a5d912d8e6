package variants

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// ErrInput is wrapped by the error of an input that is missing, unknown or of the wrong type.
var ErrInput = errors.New("bad input")

// Inputs are those of one run, checked and put in order. [Set.Select] fills them in, and allocates
// nothing if they have been used before. The zero Inputs are ready for it.
type Inputs struct {
	// Given are the caller's own tensors.
	Given []*tensor.Tensor
	// Tensors are the same as the VM takes them, with a scalar for each that stands for one.
	Tensors []*tensor.Tensor
	// Hollow is set by the caller. It lists those of its tensors that give only a dtype and a shape, since
	// their elements are on a device.
	Hollow []*tensor.Tensor

	args    arguments
	carried arguments        // Those of the states, which are set before the others are accepted.
	scalars []*tensor.Tensor // By position, kept for later runs.
	symbols map[string]int64 // Likewise, for [Variant.LeastBytes].
}

// Reset lets go of the caller's tensors.
func (in *Inputs) Reset() {
	clear(in.Given)
	clear(in.Tensors)
	clear(in.args)
	in.Given = in.Given[:0]
	in.Tensors = in.Tensors[:0]
	in.args = in.args[:0]
}

// add appends a tensor that the port accepts.
func (in *Inputs) add(port Port, t *tensor.Tensor) {
	in.Given = append(in.Given, t)
	if port.takesAsScalar(t) {
		t = in.scalarAt(len(in.args), t.At(0))
	}
	in.Tensors = append(in.Tensors, t)
	arg := argumentOf(port.Name, t)
	if slices.Contains(in.Hollow, t) {
		arg.value = nil
	}
	in.args = append(in.args, arg)
}

// scalarAt returns a tensor that holds s, for the input at a position.
func (in *Inputs) scalarAt(position int, s tensor.Scalar) *tensor.Tensor {
	for len(in.scalars) <= position {
		in.scalars = append(in.scalars, nil)
	}
	if kept := in.scalars[position]; kept != nil && kept.DType() == s.DType() {
		s.Store(kept.Bytes())
		return kept
	}
	in.scalars[position] = tensor.FromScalar(s)
	return in.scalars[position]
}

// A checker refuses the inputs that no variant of a program could run.
type checker struct {
	required *signature
	source   *source
}

// given returns the inputs that every run must be given, which are all that it requires but the states.
func (c checker) given() []Port {
	return slices.DeleteFunc(slices.Clone(c.required.inputs), c.source.states.hasInput)
}

// acceptWithStates is like accept, for values that may give the states too.
func (c checker) acceptWithStates(values Values, in *Inputs) error {
	others, err := in.carryFrom(c.source.states.list, values)
	if err != nil {
		return err
	}
	return c.accept(others, in)
}

// accept fills in the Inputs from values.
func (c checker) accept(values Values, in *Inputs) error {
	in.Reset()
	if err := c.take(c.required.inputs, values, in); err != nil {
		return err
	}
	if len(in.args) < len(c.required.inputs) {
		return c.refuseNames(values)
	}
	if len(in.Given) < len(values) {
		optional, err := c.source.optional()
		if err != nil {
			return err
		}
		if err := c.take(optional, values, in); err != nil {
			return err
		}
	}
	if len(in.Given) < len(values) {
		return c.refuseNames(values)
	}
	if c.source.declared != nil {
		return nil // ONNX's labels assert nothing, whereas Relay's symbols do.
	}
	if r, differ := c.required.disagreement(in.args); differ {
		return c.refuse("axis %d of %q has extent %d, but axis %d of %q has %d",
			r.again.index, in.args[r.again.input].name, in.args.extent(r.again),
			r.first.index, in.args[r.first.input].name, in.args.extent(r.first))
	}
	return nil
}

// take adds those of the ports that are among the values.
func (c checker) take(ports []Port, values Values, in *Inputs) error {
	for _, port := range ports {
		if at, isState := c.source.states.at[port.Name]; isState {
			in.args = append(in.args, in.carried[at])
			continue
		}
		t := values[port.Name]
		if t == nil {
			continue
		}
		if !port.accepts(t) {
			return c.refuse("input %q is %v", port.Name, types.Of(t))
		}
		in.add(port, t)
	}
	return nil
}

// refuseNames returns the error for values of which some are missing, unknown or nil.
func (c checker) refuseNames(values Values) error {
	optional, _ := c.source.optional() // The names are wrong whether or not these can be read.
	names := map[string]bool{}
	var absent, faults []string
	for _, port := range slices.Concat(c.given(), optional) {
		names[port.Name] = true
		if values[port.Name] == nil {
			absent = append(absent, port.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, isState := c.source.states.at[name]; isState {
			faults = append(faults, fmt.Sprintf("%q is a state, which the session gives to each step", name))
		} else if !names[name] {
			faults = append(faults, fmt.Sprintf("there is no input %q%s", name, spell.Hint(name, slices.Values(absent))))
		}
	}
	for _, port := range c.given() {
		if values[port.Name] == nil {
			faults = append(faults, fmt.Sprintf("input %q is missing", port.Name))
		}
	}
	for _, port := range optional {
		if t, named := values[port.Name]; named && t == nil {
			faults = append(faults, fmt.Sprintf("input %q is nil: leave it out to use its default", port.Name))
		}
	}
	return c.refuse("%s", strings.Join(abridged(faults), "\n"))
}

// refuse returns an error about the inputs, which shows those that the program takes.
func (c checker) refuse(format string, args ...any) error {
	var lines []string
	for _, port := range c.given() {
		lines = append(lines, "  "+port.String())
	}
	optional, _ := c.source.optional()
	for _, port := range optional {
		lines = append(lines, "  "+port.String()+", which has a default")
	}
	takes := "the program takes no inputs"
	if len(lines) > 0 {
		takes = "the program takes:\n" + strings.Join(abridged(lines), "\n")
	}
	return fmt.Errorf("%w: %s\n%s", ErrInput, fmt.Sprintf(format, args...), takes)
}

// abridged cuts a list that is too long to read.
func abridged(lines []string) []string {
	const most = 40
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("  and %d more", len(lines)-most))
}

// CheckOutputs refuses a map that names anything but the outputs of v.
func (v *Variant) CheckOutputs(outputs Values) error {
	for name := range outputs {
		if v.signature.outputNames[name] {
			continue
		}
		var lines []string
		for _, port := range v.signature.outputs {
			lines = append(lines, "  "+port.String())
		}
		hint := spell.Hint(name, maps.Keys(v.signature.outputNames))
		return fmt.Errorf("%w: there is no output %q%s\nthe program gives:\n%s", ErrInput, name, hint, strings.Join(abridged(lines), "\n"))
	}
	return nil
}
