package tensor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/tenon/tenon/internal/ndarray"
)

// A .params file is paramsMagic, a reserved word, a count, that many names (each a length and its
// bytes), the count again, and that many tensors. Every number takes 8 bytes.
const paramsMagic = 0xF7E58D4F05049CB7

func readParams(file *io.SectionReader) (map[string]*Tensor, error) {
	names, err := readParamsNames(file)
	if err != nil {
		return nil, err
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	rest := make([]byte, file.Size()-at)
	if _, err := io.ReadFull(file, rest); err != nil {
		return nil, err
	}
	tensors := map[string]*Tensor{}
	for _, name := range names {
		var t *Tensor
		if t, rest, err = cutParam(rest); err != nil {
			return nil, inTensor(name, err)
		}
		if err := insert(tensors, name, t); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

func readParamsNames(r io.Reader) ([]string, error) {
	var start struct{ Magic, Reserved, Count uint64 }
	if err := binary.Read(r, binary.LittleEndian, &start); err != nil || start.Magic != paramsMagic {
		return nil, errors.New("not in TVM's .params format")
	}
	var names []string
	for {
		var number uint64
		if err := binary.Read(r, binary.LittleEndian, &number); err != nil {
			return nil, errCutShort
		}
		if uint64(len(names)) == start.Count {
			if number != start.Count {
				return nil, fmt.Errorf("there are %d names for %d tensors", start.Count, number)
			}
			return names, nil
		}
		name, err := io.ReadAll(io.LimitReader(r, int64(number)))
		if err != nil || uint64(len(name)) != number {
			return nil, errCutShort
		}
		names = append(names, string(name))
	}
}

// cutParam copies out the tensor at the start of b, where it need not be aligned.
func cutParam(b []byte) (t *Tensor, rest []byte, err error) {
	array, rest, err := ndarray.Cut(b)
	if err != nil {
		return nil, nil, err
	}
	dtype, err := ParseDType(array.DType)
	if err != nil {
		return nil, nil, err
	}
	t, err = readElements(bytes.NewReader(array.Data), int64(len(array.Data)), dtype, array.Shape)
	return t, rest, err
}

func writeParams(w io.Writer, names []string, tensors []*Tensor) error {
	word := binary.LittleEndian.AppendUint64
	start := word(word(word(nil, paramsMagic), 0), uint64(len(names)))
	for _, name := range names {
		start = append(word(start, uint64(len(name))), name...)
	}
	parts := [][]byte{word(start, uint64(len(tensors)))}
	for _, t := range tensors {
		parts = append(parts, ndarray.Array{DType: t.dtype.String(), Shape: t.shape, Data: t.data}.Header(), t.data)
	}
	return writeAll(w, parts...)
}
