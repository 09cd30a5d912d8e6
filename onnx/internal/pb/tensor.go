package pb

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/internal/lfs"
	"github.com/tenon/tenon/tensor"
)

// An ElementType is ONNX's code for a dtype.
type ElementType int64

// String is the element type of strings, which has no dtype.
const String ElementType = 8

var dtypes = map[ElementType]tensor.DType{
	1: tensor.Float32, 2: tensor.Uint8, 3: tensor.Int8, 4: tensor.Uint16, 5: tensor.Int16,
	6: tensor.Int32, 7: tensor.Int64, 9: tensor.Bool, 10: tensor.Float16, 11: tensor.Float64,
	12: tensor.Uint32, 13: tensor.Uint64, 16: tensor.BFloat16,
}

var otherElementTypes = map[ElementType]string{
	0: "undefined", 8: "string", 14: "complex64", 15: "complex128", 17: "float8e4m3fn",
	18: "float8e4m3fnuz", 19: "float8e5m2", 20: "float8e5m2fnuz", 21: "uint4", 22: "int4",
	23: "float4e2m1", 24: "float8e8m0", 25: "uint2", 26: "int2",
}

// DType returns the dtype of that code, if there is one.
func (e ElementType) DType() (tensor.DType, error) {
	if d, ok := dtypes[e]; ok {
		return d, nil
	}
	name, ok := otherElementTypes[e]
	if !ok {
		name = strconv.FormatInt(int64(e), 10)
	}
	return 0, fmt.Errorf("unsupported element type %s", name)
}

// SubByte returns the bits in an integer of fewer than 8, and the dtype that can hold one. For any other
// element type it returns 0 bits.
func (e ElementType) SubByte() (bits int, holder tensor.DType) {
	switch otherElementTypes[e] {
	case "uint4":
		return 4, tensor.Uint8
	case "int4":
		return 4, tensor.Int8
	case "uint2":
		return 2, tensor.Uint8
	case "int2":
		return 2, tensor.Int8
	}
	return 0, 0
}

// A Tensor is an initializer, or the value of an attribute.
type Tensor struct {
	Name    string
	Element ElementType
	Shape   []int64
	// Values is nil if the element type has no dtype.
	Values *tensor.Tensor
	// Packed is set instead for integers of fewer than 8 bits. It is a vector of the bytes that hold them.
	Packed *tensor.Tensor
	// Indices is set if the tensor is sparse. They place the Values among zeros.
	Indices *tensor.Tensor
	// Strings holds the elements if they are strings.
	Strings []string
}

// IsStrings reports whether t is a dense tensor of strings.
func (t *Tensor) IsStrings() bool { return t.Element == String && t.Indices == nil }

// storage is every place where a tensor's elements may be written.
type storage struct {
	raw      []byte
	varints  []int64
	external bool
	entries  map[string]string // Where the external data is.
}

func (d *decoder) tensor(f field) *Tensor {
	t := &Tensor{}
	var s storage
	for f := range d.message(f) {
		switch f.number {
		case 1:
			t.Shape = d.appendInts(t.Shape, f)
		case 2:
			t.Element = ElementType(d.int(f))
		case 4:
			s.raw = d.appendFixed(s.raw, f, protowire.Fixed32Type)
		case 5, 7, 11:
			s.varints = d.appendInts(s.varints, f)
		case 6:
			t.Strings = append(t.Strings, d.text(f))
		case 8:
			t.Name = d.text(f)
		case 9:
			s.raw = d.appendFixed(s.raw, f, protowire.BytesType)
		case 10:
			s.raw = d.appendFixed(s.raw, f, protowire.Fixed64Type)
		case 13:
			d.entry(f, &s.entries)
		case 14:
			s.external = d.int(f) == 1
		}
	}
	if d.err != nil {
		return t
	}
	var err error
	if dtype, ok := dtypes[t.Element]; ok {
		t.Values, err = d.load(dtype, t.Shape, s)
	} else if bits, _ := t.Element.SubByte(); bits > 0 {
		t.Packed, err = d.loadPacked(bits, t.Shape, s)
	}
	if err != nil {
		d.failf("tensor %q: %w", t.Name, err)
	}
	return t
}

// loadPacked returns the bytes of a tensor that has several elements in each.
func (d *decoder) loadPacked(bits int, dims []int64, s storage) (*tensor.Tensor, error) {
	count := int64(1)
	for _, n := range dims {
		if n < 0 || n > 0 && count > math.MaxInt64/8/n {
			return nil, fmt.Errorf("%w: no tensor has the shape %v", tensor.ErrShape, dims)
		}
		count *= n
	}
	return d.load(tensor.Uint8, []int64{(count*int64(bits) + 7) / 8}, s)
}

// entry adds a key and its value to a map, which it makes if need be.
func (d *decoder) entry(f field, entries *map[string]string) {
	var key, value string
	for f := range d.message(f) {
		switch f.number {
		case 1:
			key = d.text(f)
		case 2:
			value = d.text(f)
		}
	}
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
}

// load allocates only for elements that the file really holds.
func (d *decoder) load(dtype tensor.DType, dims []int64, s storage) (*tensor.Tensor, error) {
	shape := make([]int, len(dims))
	for i, n := range dims {
		shape[i] = int(n)
		if int64(shape[i]) != n {
			return nil, fmt.Errorf("%w: the size of %v overflows", tensor.ErrShape, dims)
		}
	}
	size, err := tensor.ByteSize(dtype, shape)
	switch {
	case err != nil:
		return nil, err
	case s.external:
		if s.raw, err = d.externalBytes(s.entries, size); err != nil {
			return nil, err
		}
	case len(s.raw) == 0:
		s.raw = make([]byte, len(s.varints)*dtype.Size())
		for i, n := range s.varints {
			tensor.BitsScalar(dtype, uint64(n)).Store(s.raw[i*dtype.Size():])
		}
	}
	return tensor.FromBytes(dtype, s.raw, shape...)
}

func (d *decoder) externalBytes(entries map[string]string, size int) ([]byte, error) {
	location := entries["location"]
	file, err := d.file(location)
	if err != nil {
		return nil, fmt.Errorf("external data %q: %w", location, err)
	}
	span := [...]int{0, size}
	for i, key := range []string{"offset", "length"} {
		if text, ok := entries[key]; ok {
			if span[i], err = strconv.Atoi(text); err != nil || span[i] < 0 {
				return nil, fmt.Errorf("external data %q: bad %s %q", location, key, text)
			}
		}
	}
	offset, length := span[0], span[1]
	if offset > len(file) || length > len(file)-offset {
		return nil, fmt.Errorf("external data %q: %d bytes at offset %d lie outside its %d bytes", location, length, offset, len(file))
	}
	return file[offset : offset+length : offset+length], nil
}

func (d *decoder) file(location string) ([]byte, error) {
	file, ok := d.files[location]
	switch {
	case ok:
		return file, nil
	case !filepath.IsLocal(location):
		return nil, errors.New("the path must stay inside the model's folder")
	case d.external == nil:
		return nil, errors.New("the model has no folder to read it from")
	}
	file, err := d.external(location)
	if lfs.IsPointer(file) {
		return nil, lfs.ErrPointer
	}
	d.files[location] = file
	return file, err
}

func (d *decoder) sparseTensor(f field) *Tensor {
	values, indices := &Tensor{}, &Tensor{}
	var shape []int64
	for f := range d.message(f) {
		switch f.number {
		case 1:
			values = d.tensor(f)
		case 2:
			indices = d.tensor(f)
		case 3:
			shape = d.appendInts(shape, f)
		}
	}
	if indices.Values == nil {
		d.malformed(fmt.Errorf("sparse tensor %q has no indices", values.Name))
	}
	values.Shape = shape
	values.Indices = indices.Values
	return values
}
