package codec

import (
	"encoding/binary"
	"fmt"
	"path/filepath"

	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// An Encoder writes one part. It keeps its first error for [Encoder.Finish].
type Encoder struct {
	file *container.Builder
	data []byte
	err  error

	strings     map[string]int
	dims        map[types.Dim]int
	tensorTypes map[string]int
	tensors     map[*tensor.Tensor]int
	sources     map[*ir.Source]int
	spans       map[ir.Span]int
	operators   map[*ir.Apply]int

	typeParams []*types.Param    // Those in scope.
	locals     []*ir.Value       // Those in scope.
	places     map[*ir.Value]int // In locals.
}

// NewEncoder returns an encoder that adds the elements of tensors to file, as parts of their own.
func NewEncoder(file *container.Builder) *Encoder {
	return &Encoder{
		file: file, strings: map[string]int{}, dims: map[types.Dim]int{}, tensorTypes: map[string]int{}, tensors: map[*tensor.Tensor]int{},
		sources: map[*ir.Source]int{}, spans: map[ir.Span]int{}, operators: map[*ir.Apply]int{}, places: map[*ir.Value]int{},
	}
}

// Finish returns all that has been written.
func (e *Encoder) Finish() ([]byte, error) { return e.data, e.err }

func (e *Encoder) failf(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

// WriteList writes a length, and then each item.
func WriteList[T any](e *Encoder, items []T, each func(T)) {
	e.Int(len(items))
	for _, item := range items {
		each(item)
	}
}

// writeIndex writes the index of key in a table, counting from 1. If the key is
// new, it writes 0, adds the key, and reports true: the caller must then write
// the entry itself.
func writeIndex[K comparable](e *Encoder, table map[K]int, key K) bool {
	n, known := table[key]
	if !known {
		table[key] = len(table) + 1
	}
	e.Int(n)
	return !known
}

// Int writes a number that is not negative.
func (e *Encoder) Int(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

// Bool writes 0 or 1.
func (e *Encoder) Bool(b bool) {
	if b {
		e.Int(1)
	} else {
		e.Int(0)
	}
}

func (e *Encoder) bytes(b []byte) {
	e.Int(len(b))
	e.data = append(e.data, b...)
}

// Text writes a string, which need not be UTF-8.
func (e *Encoder) Text(s string) {
	if writeIndex(e, e.strings, s) {
		e.bytes([]byte(s))
	}
}

// Part writes the number of a part that holds data.
func (e *Encoder) Part(data []byte) { e.Int(e.file.Add(data)) }

// Dim writes a dimension.
func (e *Encoder) Dim(d types.Dim) {
	if writeIndex(e, e.dims, d) {
		data, err := d.MarshalBinary()
		if err != nil {
			e.failf("a dimension: %w", err)
		}
		e.bytes(data)
	}
}

// TensorType writes a dtype and a shape.
func (e *Encoder) TensorType(t types.Tensor) {
	if writeIndex(e, e.tensorTypes, t.String()) {
		e.Text(t.DType.String())
		WriteList(e, t.Shape, e.Dim)
	}
}

// Tensor writes a tensor's type, and the number of the part that holds its elements.
func (e *Encoder) Tensor(t *tensor.Tensor) {
	if writeIndex(e, e.tensors, t) {
		e.TensorType(types.Of(t))
		e.Part(t.Bytes())
	}
}

// span leaves out the source's folder, so that a file does not depend on where it was made.
func (e *Encoder) span(s ir.Span) {
	if !writeIndex(e, e.spans, s) {
		return
	}
	e.Bool(s.Source != nil)
	if s.Source != nil && writeIndex(e, e.sources, s.Source) {
		e.Text(filepath.Base(s.Source.Path))
		e.Part([]byte(s.Source.Text))
	}
	e.Int(int(s.Line))
	e.Int(int(s.Column))
	e.Text(s.Node)
}
