package types

import (
	"encoding/binary"
	"errors"
	"slices"
)

// atomKinds numbers the kinds of atom in the binary form, where a symbol is 0. It only grows.
var atomKinds = []DimFunc{"", DimFloorDiv, DimMin, DimMax, DimBroadcast}

var errBinaryDim = errors.New("the bytes are not a dimension")

// MarshalBinary returns d as compiled files hold it. It fails if d is not [Dim.Valid].
func (d Dim) MarshalBinary() ([]byte, error) {
	if !d.Valid() {
		return nil, ErrOverflow
	}
	return d.appendTo(nil), nil
}

func (d Dim) appendTo(b []byte) []byte {
	terms := d.list()
	b = binary.AppendUvarint(b, uint64(len(terms)))
	for _, t := range terms {
		atoms := t.atoms()
		b = binary.AppendUvarint(binary.AppendVarint(b, t.coefficient), uint64(len(atoms)))
		for _, a := range atoms {
			if b = append(b, byte(slices.Index(atomKinds, a.fn))); a.fn == "" {
				b = append(binary.AppendUvarint(b, uint64(len(a.name))), a.name...)
			} else {
				b = a.b.appendTo(a.a.appendTo(b))
			}
		}
	}
	return b
}

// UnmarshalBinary reads what [Dim.MarshalBinary] has written, in this release or an earlier one.
func (d *Dim) UnmarshalBinary(data []byte) error {
	r := dimReader{data: data}
	if *d = r.dim(); r.bad || len(r.data) > 0 || !d.Valid() {
		return errBinaryDim
	}
	return nil
}

type dimReader struct {
	data  []byte
	atoms int // Those read so far, which bounds the depth and the work.
	bad   bool
}

// count reads a number of things that each take at least a byte. After a fault it is 0.
func (r *dimReader) count() int {
	n, size := binary.Uvarint(r.data)
	if r.bad = r.bad || size <= 0 || n > uint64(len(r.data)-size); r.bad {
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

func (r *dimReader) dim() Dim {
	var terms []term
	for range r.count() {
		coefficient, size := binary.Varint(r.data)
		if r.bad = r.bad || size <= 0; r.bad {
			return Dim{}
		}
		r.data = r.data[size:]
		var atoms []atom
		for range r.count() {
			atoms = append(atoms, r.atom())
		}
		terms = append(terms, term{coefficient, product(atoms...)})
	}
	return polynomial(terms)
}

// atom makes no attempt to simplify: what it reads was as simple as its writer could make it.
func (r *dimReader) atom() atom {
	r.atoms++
	if r.bad = r.bad || r.atoms > maxWeight || len(r.data) == 0 || int(r.data[0]) >= len(atomKinds); r.bad {
		return atom{}
	}
	a := atom{fn: atomKinds[r.data[0]]}
	if r.data = r.data[1:]; a.fn == "" {
		size := r.count()
		a.name, r.data = string(r.data[:size]), r.data[size:]
		return a
	}
	a.a, a.b = r.dim(), r.dim()
	divisor, constant := a.b.Const()
	if a.fn == DimFloorDiv {
		r.bad = r.bad || constant && divisor <= 0 // Proofs rely on it.
	} else if compareDims(a.a, a.b) > 0 {
		a.a, a.b = a.b, a.a
	}
	r.bad = r.bad || !a.a.Valid() || !a.b.Valid()
	return a
}
