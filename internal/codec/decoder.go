package codec

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Decoder reads one part, which it does not trust: it takes time and memory in proportion to the
// part's size. Its methods mirror those of an [Encoder].
type Decoder struct {
	file  *container.File
	data  []byte
	depth int

	strings     []string
	dims        []types.Dim
	tensorTypes []types.Tensor
	tensors     []*tensor.Tensor
	sources     []*ir.Source
	spans       []ir.Span
	operators   []*ir.Apply
	texts       map[int]string // Of sources, by part.

	typeParams []*types.Param // Those in scope.
	locals     []*ir.Value    // Those in scope.
	symbols    int            // See [ir.Module].
}

// A fault ends the reading of a part, by a panic that only [Decode] sees.
type fault struct{ error }

// Decode calls read, which must use up a part of the file. The first fault ends the call.
func Decode(file *container.File, part int, read func(*Decoder)) (err error) {
	d := &Decoder{file: file, texts: map[int]string{}}
	if d.data, err = file.Part(part); err != nil {
		return err
	}
	size := len(d.data)
	defer func() {
		r := recover()
		if f, ok := r.(fault); ok {
			err = container.Damagedf("part %d, at byte %d: %w", part, size-len(d.data), f.error)
		} else if r != nil {
			panic(r)
		}
	}()
	read(d)
	if len(d.data) > 0 {
		d.Failf("there is more than there should be")
	}
	return nil
}

// AtEnd reports whether the whole part has been read.
func (d *Decoder) AtEnd() bool { return len(d.data) == 0 }

// Failf ends the reading.
func (d *Decoder) Failf(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// ReadList reads a length, and then that many items, which each take a byte at least.
func ReadList[T any](d *Decoder, each func() T) []T {
	n := d.below(len(d.data) + 1)
	d.depth++
	if d.depth > maxDepth {
		d.Failf("it is nested too deeply")
	}
	// The length is not trusted for an allocation, since each of many nested
	// lists could claim the whole of the part.
	const maxReserved = 16
	items := make([]T, 0, min(n, maxReserved))
	for range n {
		items = append(items, each())
	}
	d.depth--
	if n == 0 {
		return nil
	}
	return items
}

// readInterned reads an index that [writeIndex] wrote, and returns that entry
// of a table. If the index is 0, it calls read for a new entry, and adds it to
// the table.
func readInterned[T any](d *Decoder, table *[]T, read func() T) T {
	if n := d.below(len(*table) + 1); n > 0 {
		return (*table)[n-1]
	}
	entry := read()
	*table = append(*table, entry)
	return entry
}

// below reads a number that is less than limit.
func (d *Decoder) below(limit int) int {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.Failf("a number is missing")
	}
	if n >= uint64(limit) {
		d.Failf("the number %d is out of range", n)
	}
	d.data = d.data[size:]
	return int(n)
}

// Int reads a number that is not negative.
func (d *Decoder) Int() int { return d.below(math.MaxInt) }

// Bool reads 0 or 1.
func (d *Decoder) Bool() bool { return d.below(2) == 1 }

func (d *Decoder) bytes() (b []byte) {
	n := d.Int()
	if n > len(d.data) {
		d.Failf("%d bytes are missing", n-len(d.data))
	}
	b, d.data = d.data[:n], d.data[n:]
	return b
}

// Text reads a string.
func (d *Decoder) Text() string {
	return readInterned(d, &d.strings, func() string { return string(d.bytes()) })
}

// Part reads the number of a part.
func (d *Decoder) Part() int { return d.below(d.file.Len()) }

// Dim reads a dimension.
func (d *Decoder) Dim() types.Dim {
	return readInterned(d, &d.dims, func() (dim types.Dim) {
		if err := dim.UnmarshalBinary(d.bytes()); err != nil {
			d.Failf("%w", err)
		}
		for name := range dim.Symbols() {
			if digits, ok := strings.CutPrefix(name, "?"); ok {
				n, _ := strconv.ParseInt(digits, 10, 32) // 0 if it is no number.
				d.symbols = max(d.symbols, int(n))
			}
		}
		return dim
	})
}

// TensorType reads a dtype and a shape.
func (d *Decoder) TensorType() types.Tensor {
	return readInterned(d, &d.tensorTypes, func() types.Tensor {
		name := d.Text()
		dtype, _ := tensor.ParseDType(name)
		t := types.Tensor{DType: dtype, Shape: ReadList(d, d.Dim)}
		negative := slices.ContainsFunc(t.Shape, func(extent types.Dim) bool {
			n, constant := extent.Const()
			return constant && n < 0
		})
		if dtype == 0 || negative || t.Rank() > ir.MaxRank {
			d.Failf("no tensor has dtype %.20q and shape %.100s", name, t.Shape)
		}
		return t
	})
}

// Tensor reads a tensor whose elements lie in the file, and have not been checked against their sum.
func (d *Decoder) Tensor() *tensor.Tensor {
	return readInterned(d, &d.tensors, func() *tensor.Tensor {
		typ := d.TensorType()
		shape, constant := typ.Shape.Const()
		if !constant {
			d.Failf("a constant has the type %v", typ)
		}
		t, err := tensor.FromBytes(typ.DType, d.file.Unchecked(d.Part()), shape...)
		if err != nil {
			d.Failf("%w", err)
		}
		return t
	})
}

func (d *Decoder) span() ir.Span {
	return readInterned(d, &d.spans, func() (s ir.Span) {
		if d.Bool() {
			s.Source = readInterned(d, &d.sources, d.source)
		}
		s.Line = int32(d.below(math.MaxInt32))
		s.Column = int32(d.below(math.MaxInt32))
		s.Node = d.Text()
		return s
	})
}

// source reads a source. It copies the text, since an error that quotes it may
// outlive the file.
func (d *Decoder) source() *ir.Source {
	path := d.Text()
	part := d.Part()
	if _, ok := d.texts[part]; !ok {
		d.texts[part] = string(d.file.Unchecked(part))
	}
	return &ir.Source{Path: path, Text: d.texts[part]}
}
