package types

import (
	"encoding/binary"
	"errors"
	"slices"
)

// atomKinds numbers the kinds of atom in the binary form, where a symbol is 0.
// Compiled files hold these numbers, so a new kind must go at the end.
var atomKinds = []dimFunc{"", funcFloorDiv, funcMin, funcMax, funcBroadcast}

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
			b = append(b, byte(slices.Index(atomKinds, a.fn)))
			if a.fn == "" {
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
	*d = r.dim()
	if r.bad || len(r.data) > 0 || !d.Valid() {
		return errBinaryDim
	}
	return nil
}

type dimReader struct {
	data  []byte
	atoms int // Those read so far, which bounds the depth and the work.
	bad   bool
}

// count reads the length of a list. Each item takes at least a byte, so a
// length beyond the remaining bytes is a fault. After a fault it returns 0.
func (r *dimReader) count() int {
	n, size := binary.Uvarint(r.data)
	r.bad = r.bad || size <= 0 || n > uint64(len(r.data)-size)
	if r.bad {
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

func (r *dimReader) dim() Dim {
	var terms []term
	for range r.count() {
		coefficient, size := binary.Varint(r.data)
		r.bad = r.bad || size <= 0
		if r.bad {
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

// atom reads one atom. It does not simplify, because the writer has done so
// already.
func (r *dimReader) atom() atom {
	r.atoms++
	r.bad = r.bad || r.atoms > maxWeight || len(r.data) == 0 || int(r.data[0]) >= len(atomKinds)
	if r.bad {
		return atom{}
	}
	a := atom{fn: atomKinds[r.data[0]]}
	r.data = r.data[1:]
	if a.fn == "" {
		size := r.count()
		a.name = string(r.data[:size])
		r.data = r.data[size:]
		return a
	}
	a.a, a.b = r.dim(), r.dim()
	divisor, constant := a.b.Const()
	if a.fn == funcFloorDiv {
		r.bad = r.bad || constant && divisor <= 0 // The prover assumes that it is positive.
	} else if compareDims(a.a, a.b) > 0 {
		a.a, a.b = a.b, a.a
	}
	r.bad = r.bad || !a.a.Valid() || !a.b.Valid()
	return a
}
