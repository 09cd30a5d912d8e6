package tensor

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"
)

// A .safetensors file is the length of a header in 8 bytes, the header, and then the elements.
// The header is JSON that maps each name to a safetensorsEntry, and safetensorsNotes to text.
const safetensorsNotes = "__metadata__"

type safetensorsEntry struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // The start and the end, counted from after the header.
}

var safetensorsCodes = [...]string{
	Bool: "BOOL", Int8: "I8", Int16: "I16", Int32: "I32", Int64: "I64",
	Uint8: "U8", Uint16: "U16", Uint32: "U32", Uint64: "U64",
	Float16: "F16", BFloat16: "BF16", Float32: "F32", Float64: "F64",
}

func readSafetensors(file *io.SectionReader) (map[string]*Tensor, error) {
	var length uint64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil || length > uint64(file.Size()-8) {
		return nil, errors.New("not in the safetensors format, or cut short")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("bad safetensors header: %w", err)
	}
	delete(header, safetensorsNotes)
	data := io.NewSectionReader(file, 8+int64(length), file.Size()-8-int64(length))
	tensors := map[string]*Tensor{}
	unclaimed := data.Size()
	for _, name := range slices.Sorted(maps.Keys(header)) {
		t, err := readSafetensor(header[name], data, unclaimed)
		if err != nil {
			return nil, inTensor(name, err)
		}
		tensors[name] = t
		unclaimed -= int64(len(t.data))
	}
	return tensors, nil
}

func readSafetensor(description json.RawMessage, data *io.SectionReader, unclaimed int64) (*Tensor, error) {
	var entry safetensorsEntry
	if err := json.Unmarshal(description, &entry); err != nil {
		return nil, err
	}
	if entry.Shape == nil || len(entry.Offsets) != 2 {
		return nil, errors.New("its entry needs a shape, and two data_offsets")
	}
	dtype := slices.Index(safetensorsCodes[:], entry.DType)
	start, end := entry.Offsets[0], entry.Offsets[1]
	switch {
	case dtype <= 0:
		return nil, fmt.Errorf("unsupported dtype %.40q", entry.DType)
	case start < 0 || end < start || end > data.Size():
		return nil, fmt.Errorf("bytes %d to %d are not within the file's %d of data", start, end, data.Size())
	case end-start > unclaimed:
		return nil, errors.New("the file's tensors overlap")
	}
	return readElements(io.NewSectionReader(data, start, end-start), end-start, DType(dtype), entry.Shape)
}

func writeSafetensors(w io.Writer, names []string, tensors []*Tensor) error {
	header := map[string]safetensorsEntry{}
	var data [][]byte
	var offset int64
	for _, size := range []int{8, 4, 2, 1} { // Widest first, which leaves every tensor aligned.
		for i, t := range tensors {
			if names[i] == safetensorsNotes || !utf8.ValidString(names[i]) {
				return fmt.Errorf("a tensor in this format cannot be named %q", names[i])
			}
			if t.dtype.Size() == size {
				end := offset + int64(len(t.data))
				header[names[i]] = safetensorsEntry{safetensorsCodes[t.dtype], append([]int{}, t.shape...), []int64{offset, end}}
				data = append(data, t.data)
				offset = end
			}
		}
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	for len(text)%8 != 0 {
		text = append(text, ' ')
	}
	return writeAll(w, slices.Insert(data, 0, binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text)...)
}
