package tensor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

// Decode is like [ReadFile] for the contents of a file that has no extension, such as a pipe. Its
// first bytes say which format it has. Errors call it by name. The tensors do not refer to data.
func Decode(name string, data []byte) (map[string]*Tensor, error) {
	var f format
	const safetensorsLengthBytes = 8
	switch {
	case len(data) == 0:
		return nil, fmt.Errorf("%s: it is empty", name)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("PK\x05\x06")): // A zip archive, or an empty one.
		f.read = readNPZ
	case bytes.HasPrefix(data, []byte(npyMagic)):
		f.read = readNPY
	case bytes.HasPrefix(data, binary.LittleEndian.AppendUint64(nil, paramsMagic)):
		f.read = readParams
	case len(data) > safetensorsLengthBytes && data[safetensorsLengthBytes] == '{':
		f.read = readSafetensors
	default:
		return nil, fmt.Errorf("%s: it is not in the .npz, .npy, .safetensors or .params format", name)
	}
	return f.readNamed(name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// WriteNPZ writes to a stream what [WriteFile] would write to a .npz file. If NumPy has no dtype for
// one of the tensors, it writes nothing.
func WriteNPZ(w io.Writer, tensors map[string]*Tensor, first ...string) error {
	names, ordered, err := inOrder(tensors, first)
	if err != nil {
		return err
	}
	for i, t := range ordered {
		if err := checkNumPyHas(t.dtype); err != nil {
			return inTensor(names[i], err)
		}
	}
	return writeNPZ(w, names, ordered)
}
