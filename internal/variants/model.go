package variants

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/types"
)

// A model is an ONNX file, with all else that its variants are made from.
type model struct {
	name     string
	data     []byte
	external map[string][]byte // The files of external data, by location.
	weights  Values            // Those that replace its initializers or its inputs.

	// runs reports whether the program's device runs a kernel family. It is nil until that is open.
	runs   func(kernel.Family) bool
	chosen []string // The outputs to give, or nil for all.

	// A model in a compiled file is parsed only when it is needed. These may be called from any goroutine.
	parsed   func() (*onnx.Model, error)
	optional func() ([]Port, error)
}

// openModel parses an ONNX file, and reads the external data that it names.
func (s *source) openModel(data []byte, beside func(string) (fs.File, error), c *Config) error {
	m := &model{name: s.path, data: data, external: map[string][]byte{}}
	var external func(string) ([]byte, error)
	if beside != nil {
		external = func(location string) ([]byte, error) {
			if data, known := m.external[location]; known {
				return data, nil
			}
			file, err := contentsOf(beside(location))
			if err != nil {
				return nil, err
			}
			m.external[location] = s.files.add(file)
			return m.external[location], nil
		}
	}
	if err := m.choose(c, external); err != nil {
		return err
	}
	parsed, err := m.parse(external)
	if err != nil {
		return err
	}
	if err := m.setWeights(parsed, c.Weights); err != nil {
		return err
	}
	m.parseWith(func() (*onnx.Model, error) { return parsed, nil })
	s.model = m
	s.declared = newSignature(m.ports(parsed.Inputs()))
	s.files.evict()
	return nil
}

// parseWith says how the model is parsed, which is done at most once.
func (m *model) parseWith(parse func() (*onnx.Model, error)) {
	m.parsed = sync.OnceValues(parse)
	m.optional = sync.OnceValues(func() ([]Port, error) {
		parsed, err := m.parsed()
		if err != nil {
			return nil, err
		}
		return m.ports(parsed.OptionalInputs()), nil
	})
}

// ports returns those of some inputs that have not been made weights.
func (m *model) ports(inputs []onnx.Input) []Port {
	var ports []Port
	for _, in := range inputs {
		if m.weights[in.Name] == nil {
			ports = append(ports, portOf(in))
		}
	}
	return ports
}

func portOf(in onnx.Input) Port {
	return Port{Name: in.Name, Type: types.Tensor{Shape: in.Shape, DType: in.DType}, AnyRank: !in.Ranked}
}

// setWeights keeps the weights that name an input or an initializer. A checkpoint often holds more
// than a model needs, so others are ignored. But a weight that was meant for the model would leave the
// old initializer in its place, so it is an error if none is used, or if one looks misspelt.
func (m *model) setWeights(parsed *onnx.Model, weights Values) error {
	if len(weights) == 0 {
		return nil
	}
	if !parsed.TakesAny(weights) {
		return fmt.Errorf("%w: none of the %d weights is named after an input or an initializer of %s", ErrInput, len(weights), m.name)
	}
	m.weights = Values{}
	for _, in := range slices.Concat(parsed.Inputs(), parsed.OptionalInputs()) {
		if t := weights[in.Name]; t != nil {
			m.weights[in.Name] = portOf(in).reshaped(t)
		}
	}
	var unreplaced []string
	for name := range parsed.InitializerBytes() {
		if weights[name] == nil {
			unreplaced = append(unreplaced, name)
		} else if m.weights[name] == nil {
			m.weights[name] = weights[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if m.weights[name] != nil {
			continue
		}
		if hint := spell.Hint(name, slices.Values(unreplaced)); hint != "" {
			return fmt.Errorf("%w: %s has no input or initializer for the weight %q%s", ErrInput, m.name, name, hint)
		}
	}
	return nil
}

// outputs returns the outputs as the file declares them.
func (m *model) outputs() ([]Port, error) {
	parsed, err := m.parsed()
	if err != nil {
		return nil, err
	}
	var ports []Port
	for _, out := range parsed.Outputs() {
		ports = append(ports, portOf(onnx.Input(out)))
	}
	return ports, nil
}

// importFor returns a variant for the arguments, with only its domain and its module. It starts by
// telling the importer nothing of them, and then answers each of its questions in turn.
func (m *model) importFor(args arguments, level caution) (*Variant, error) {
	parsed, err := m.parsed()
	if err != nil {
		return nil, err
	}
	known := onnx.Known{
		Weights: m.weights, Distinct: level >= distinct, Exact: level == exact, Runs: m.runs,
		Shapes: map[string][]int{}, Values: Values{}, Overridden: map[string]bool{},
	}
	required := len(m.ports(parsed.Inputs()))
	for _, arg := range args[min(required, len(args)):] {
		known.Overridden[arg.name] = true
	}
	module, err := parsed.Import(known)
	for err != nil {
		need, asks := errors.AsType[*onnx.NeedError](err)
		if !asks || !learn(&known, need, args) {
			return nil, err
		}
		module, err = parsed.Import(known)
	}
	bindWeights(module, m.weights)
	for name := range m.weights { // They are the same in every run, so they are no part of the domain.
		delete(known.Shapes, name)
		delete(known.Values, name)
	}
	v := &Variant{domain: domain{known: known, assumed: onnx.Assumed(module)}, module: module}
	v.signature, err = signatureOf(module.Def(ir.Main))
	return v, err
}

// learn adds to known what the importer needs. It reports false if the arguments lack some of that, or
// if none of it is new.
func learn(known *onnx.Known, need *onnx.NeedError, args arguments) (progress bool) {
	for _, name := range slices.Concat(need.Shapes, need.Values) {
		arg := args.named(name)
		if weight := known.Weights[name]; weight != nil {
			arg = argumentOf(name, weight)
		}
		needsValue := slices.Contains(need.Values, name)
		if !arg.hasShape || needsValue && arg.value == nil {
			return false
		}
		if _, told := known.Shapes[name]; !told {
			known.Shapes[name] = slices.Clone(arg.shape)
			progress = true
		}
		if needsValue && known.Values[name] == nil {
			known.Values[name] = arg.value.Clone()
			progress = true
		}
	}
	return progress
}
