package tenon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/codec"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// A compiledFile is an open .tenon file. This file reads its index, and save.go writes one.
// docs/format.md describes it.
type compiledFile struct {
	path       string
	parts      *container.File
	packed     int // The parts before this one are weights that every run reads.
	variants   []*storedVariant
	precision  tensor.DType
	arenaLimit int64
	checked    func() error // Waits for every checksum.
}

type storedVariant struct {
	domain
	part int // Its lowered module.
}

// openCompiled starts the checksums, which take about as long as the rest of the load.
func (s *source) openCompiled(config *config) (err error) {
	c := &compiledFile{path: s.path}
	if c.parts, err = container.Open(aligned(s.data)); err != nil {
		return c.locate(err)
	}
	if err := codec.Decode(c.parts, c.parts.Len()-1, func(d *codec.Decoder) { s.readIndex(d, c) }); err != nil {
		return c.locate(err)
	}
	for _, name := range slices.Sorted(maps.Keys(config.weights)) {
		if s.declared != nil || !slices.ContainsFunc(c.variants[0].signature.inputs, func(p Port) bool { return p.Name == name }) {
			return fmt.Errorf("%w: %s holds its weights, and cannot take %q: give that when it is compiled", ErrInput, s.path, name)
		}
	}
	if asked := cmp.Or(config.precision, c.precision); asked != c.precision {
		return fmt.Errorf("%s was compiled for the precision %v, and cannot run in %v: compile its source again", s.path, c.precision, asked)
	}
	config.precision, config.arenaLimit = c.precision, cmp.Or(config.arenaLimit, c.arenaLimit)
	mapped := len(s.mappings) > 0
	s.compiled, c.checked = c, sync.OnceValue(func() error {
		return c.locate(c.parts.Check(func(part int, piece []byte) {
			if mapped && part >= c.packed {
				pages.Evict(piece) // Runs bring back what they read, which of a table may be little.
			}
		}))
	})
	go func() { _ = c.checked() }()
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

// sound returns an error if a compiled file is damaged, in preference to err, which that may have caused.
func (s *source) sound(err error) error {
	if s.compiled == nil {
		return err
	}
	return cmp.Or(s.compiled.checked(), err)
}

func (c *compiledFile) locate(err error) error {
	if err == nil {
		return nil
	}
	return &ir.Error{Span: ir.Span{Source: &ir.Source{Path: c.path}}, Err: err}
}

func (s *source) readIndex(d *codec.Decoder, c *compiledFile) {
	contents := func() []byte { return c.parts.Unchecked(d.Part()) }
	c.packed, c.precision, c.arenaLimit = d.Int(), d.TensorType().DType, int64(d.Int())
	if d.Bool() {
		s.declared = readSignature(d)
	}
	if d.Bool() {
		s.model = &model{name: d.Text(), data: contents(), external: readMap(d, contents)}
		s.weights = readMap(d, d.Tensor)
	}
	c.variants = codec.ReadList(d, func() *storedVariant {
		v := &storedVariant{part: d.Part()}
		v.signature, v.assumed, v.known.Distinct = readSignature(d), codec.ReadList(d, d.Dim), d.Bool()
		v.known.Shapes = readMap(d, func() []int { return codec.ReadList(d, d.Int) })
		v.known.Values = readMap(d, d.Tensor)
		return v
	})
	if s.model != nil && s.declared == nil || s.model == nil && len(c.variants) == 0 {
		d.Failf("it holds no program")
	}
}

func readSignature(d *codec.Decoder) *signature {
	return newSignature(codec.ReadList(d, func() Port { return Port{Name: d.Text(), Type: d.TensorType(), AnyRank: d.Bool()} }))
}

func readMap[V any](d *codec.Decoder, value func() V) map[string]V {
	m := map[string]V{}
	codec.ReadList(d, func() (_ struct{}) {
		key := d.Text()
		m[key] = value()
		return
	})
	return m
}

// variant returns the domain and the module of one that the file holds.
func (c *compiledFile) variant(stored *storedVariant) (*variant, error) {
	v := &variant{domain: stored.domain, stored: stored}
	return v, c.locate(codec.Decode(c.parts, stored.part, func(d *codec.Decoder) { v.module = d.Module() }))
}
