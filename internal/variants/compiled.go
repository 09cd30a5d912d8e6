package variants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/codec"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/mapped"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/tensor"
)

// A compiledFile is an open .tenon file. This file reads its index, and save.go writes one.
// docs/format.md describes it.
type compiledFile struct {
	path       string
	parts      *container.File
	packed     int // The parts before this one are weights that every run reads.
	variants   []*storedVariant
	precision  precision.Precision
	arenaLimit int64
	tuned      map[string]string // The choices of a [backend.Tuning].
	checked    func() error      // Waits for every checksum.
	weights    Values            // Those given at load, for the parameters of a Relay program.
}

// A storedVariant is one that the file holds. Its module is decoded when a run first needs it.
type storedVariant struct {
	domain
	part int // Its lowered module.
}

// openCompiled reads the index. It only starts the checksums, which take about as long as the rest of
// the load, and so run beside it.
func (s *source) openCompiled(file *mapped.File, config *Config) (err error) {
	c := &compiledFile{path: s.path, weights: config.Weights}
	c.parts, err = container.Open(aligned(file.Bytes()))
	if err != nil {
		return c.locate(err)
	}
	if err := codec.Decode(c.parts, c.parts.Len()-1, func(d *codec.Decoder) { s.readIndex(d, c) }); err != nil {
		return c.locate(err)
	}
	if err := s.checkConfig(c, config); err != nil {
		return err
	}
	config.Precision = c.precision
	config.tuned = c.tuned
	config.ArenaLimit = cmp.Or(config.ArenaLimit, c.arenaLimit)
	isMapped := file.IsMapped()
	file.Verify = func() error {
		return c.locate(c.parts.Check(func(part int, piece []byte) {
			if isMapped && part >= c.packed {
				pages.Evict(piece) // Runs bring back what they read, which of a table may be little.
			}
		}))
	}
	c.checked = sync.OnceValue(file.Verify)
	s.compiled = c
	go func() { _ = c.checked() }()
	return nil
}

// checkConfig refuses to change what was fixed when the file was compiled.
func (s *source) checkConfig(c *compiledFile, config *Config) error {
	for _, name := range slices.Sorted(maps.Keys(config.Weights)) {
		if s.declared != nil || !slices.ContainsFunc(c.variants[0].signature.inputs, func(p Port) bool { return p.Name == name }) {
			return fmt.Errorf("%w: %s holds its weights, and cannot take %q: give that when it is compiled", ErrInput, s.path, name)
		}
	}
	if asked := cmp.Or(config.Precision, c.precision); asked != c.precision {
		return fmt.Errorf("%s was compiled for the precision %v, and cannot run in %v: compile its source again", s.path, c.precision, asked)
	}
	if config.Passes != nil && s.model == nil {
		return fmt.Errorf("%s has been lowered already, so no passes would run: give them when it is compiled", s.path)
	}
	return nil
}

// aligned returns data, or a copy of it, at an address that suits the kernels.
func aligned(data []byte) []byte {
	skip := func(b []byte) int { return int(-backend.HostBuffer(b).Addr() % container.Alignment) }
	if skip(data) == 0 {
		return data
	}
	room := make([]byte, len(data)+container.Alignment)
	return append(room[skip(room):][:0], data...)
}

func (c *compiledFile) locate(err error) error {
	if err == nil {
		return nil
	}
	return errorIn(c.path, err)
}

func (s *source) readIndex(d *codec.Decoder, c *compiledFile) {
	c.packed = d.Int()
	c.precision = precision.OfType(d.TensorType())
	c.arenaLimit = int64(d.Int())
	if d.Bool() {
		s.declared = readSignature(d)
	}
	if d.Bool() {
		s.model = s.readModel(d, c)
	}
	c.variants = codec.ReadList(d, func() *storedVariant { return readVariant(d) })
	if c.parts.Version() >= 2 {
		s.states = newCarried(codec.ReadList(d, func() State { return readState(d) }))
		if s.model != nil {
			s.model.chosen = codec.ReadList(d, d.Text)
		}
		if !d.AtEnd() {
			c.tuned = readMap(d, d.Text)
		}
	}
	if s.model != nil && s.declared == nil || s.model == nil && len(c.variants) == 0 {
		d.Failf("it holds no program")
	}
}

func (s *source) readModel(d *codec.Decoder, c *compiledFile) *model {
	contents := func() []byte { return c.parts.Unchecked(d.Part()) }
	m := &model{}
	m.name = d.Text()
	m.data = contents()
	m.external = readMap(d, contents)
	m.weights = readMap(d, d.Tensor)
	m.parseWith(func() (parsed *onnx.Model, err error) {
		err = s.files.guard(func() (err error) {
			if err := c.checked(); err != nil {
				return err
			}
			parsed, err = m.parse(func(location string) ([]byte, error) { return m.external[location], nil })
			return err
		})
		return parsed, err
	})
	return m
}

func readVariant(d *codec.Decoder) *storedVariant {
	v := &storedVariant{part: d.Part()}
	v.signature = readSignature(d)
	v.assumed = codec.ReadList(d, d.Dim)
	v.known.Distinct = d.Bool()
	v.known.Shapes = readMap(d, func() []int { return codec.ReadList(d, d.Int) })
	// Runs compare their inputs with these outside any guard, so they must not lie in the file.
	v.known.Values = readMap(d, func() *tensor.Tensor { return d.Tensor().Clone() })
	return v
}

func readState(d *codec.Decoder) State {
	state := State{Input: d.Text(), Output: d.Text(), Type: d.TensorType(), Axis: d.Int() - 1}
	if state.Axis >= state.Type.Rank() {
		d.Failf("the state %q has no axis %d", state.Input, state.Axis)
	}
	return state
}

func readSignature(d *codec.Decoder) *signature {
	return newSignature(codec.ReadList(d, func() Port { return Port{Name: d.Text(), Type: d.TensorType(), AnyRank: d.Bool()} }))
}

func readMap[V any](d *codec.Decoder, value func() V) map[string]V {
	m := map[string]V{}
	codec.ReadList(d, func() struct{} {
		key := d.Text()
		m[key] = value()
		return struct{}{}
	})
	return m
}

// find returns a variant of the file that suits the arguments, or nil.
func (c *compiledFile) find(args arguments) *storedVariant {
	for level := trusting; level <= exact; level++ {
		for _, v := range c.variants {
			if v.caution() == level && v.suits(args) {
				return v
			}
		}
	}
	return nil
}

// variant decodes one that the file holds. It has only its domain and its module.
func (c *compiledFile) variant(stored *storedVariant) (*Variant, error) {
	v := &Variant{domain: stored.domain, stored: stored}
	if err := codec.Decode(c.parts, stored.part, func(d *codec.Decoder) { v.module = d.Module() }); err != nil {
		return nil, c.locate(err)
	}
	bindWeights(v.module, c.weights)
	// The index says what the precision is, and the module need not.
	if main := v.module.Def(ir.Main); main != nil && c.precision != precision.Full {
		main.Fn.Attrs = main.Fn.Attrs.With(ir.AttrPrecision, ir.Text(c.precision.String()))
	}
	return v, nil
}
