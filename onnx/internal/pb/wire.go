package pb

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder keeps the first error, after which every message seems empty.
type decoder struct {
	external func(location string) ([]byte, error)
	files    map[string][]byte
	depth    int
	err      error
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *decoder) malformed(cause error) { d.failf("%w: %w", ErrFormat, cause) }

// A field is one entry of a message.
type field struct {
	number protowire.Number
	wire   protowire.Type
	data   []byte // Its encoding, less the tag and any length.
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 && d.err == nil {
			number, wire, n := protowire.ConsumeTag(message)
			if n < 0 {
				d.malformed(protowire.ParseError(n))
				return
			}
			message = message[n:]
			f := field{number: number, wire: wire}
			if wire == protowire.BytesType {
				f.data, n = protowire.ConsumeBytes(message)
			} else {
				n = protowire.ConsumeFieldValue(number, wire, message)
				f.data = message[:max(n, 0)]
			}
			if n < 0 {
				d.malformed(protowire.ParseError(n))
				return
			}
			message = message[n:]
			if !yield(f) {
				return
			}
		}
	}
}

func (d *decoder) is(f field, wire protowire.Type) bool {
	if f.wire != wire {
		d.malformed(fmt.Errorf("field %d has wire type %d, not %d", f.number, f.wire, wire))
	}
	return f.wire == wire
}

func (d *decoder) bytes(f field) []byte {
	if !d.is(f, protowire.BytesType) {
		return nil
	}
	return f.data[:len(f.data):len(f.data)]
}

// message yields the fields of the message that f holds.
func (d *decoder) message(f field) iter.Seq[field] { return d.fields(d.bytes(f)) }

func (d *decoder) text(f field) string { return string(d.bytes(f)) }

func (d *decoder) int(f field) int64 {
	if !d.is(f, protowire.VarintType) {
		return 0
	}
	n, _ := protowire.ConsumeVarint(f.data)
	return int64(n)
}

// appendInts appends one integer, or a packed run of them.
func (d *decoder) appendInts(ints []int64, f field) []int64 {
	if f.wire != protowire.BytesType {
		return append(ints, d.int(f))
	}
	for data := f.data; len(data) > 0; {
		value, n := protowire.ConsumeVarint(data)
		if n < 0 {
			d.malformed(protowire.ParseError(n))
			break
		}
		ints = append(ints, int64(value))
		data = data[n:]
	}
	return ints
}

// appendFixed appends the bytes of one number, or of a packed run of them, which is not copied
// if it is the only one.
func (d *decoder) appendFixed(data []byte, f field, wire protowire.Type) []byte {
	if f.wire != protowire.BytesType && !d.is(f, wire) {
		return data
	}
	if len(data) == 0 {
		return f.data[:len(f.data):len(f.data)]
	}
	return append(data, f.data...)
}

func (d *decoder) appendFloats(floats []float64, f field) []float64 {
	data := d.appendFixed(nil, f, protowire.Fixed32Type)
	for ; len(data) >= 4; data = data[4:] {
		floats = append(floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
	}
	if len(data) > 0 {
		d.malformed(fmt.Errorf("field %d ends in part of a float", f.number))
	}
	return floats
}
