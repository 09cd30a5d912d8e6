package tensor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/lfs"
)

// A format is a kind of file that holds named tensors.
type format struct {
	read  func(file *io.SectionReader) (map[string]*Tensor, error)
	write func(w io.Writer, names []string, tensors []*Tensor) error
}

func formatOf(path string) (format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npy":
		return format{readNPY, writeNPY}, nil
	case ".npz":
		return format{readNPZ, writeNPZ}, nil
	case ".safetensors":
		return format{readSafetensors, writeSafetensors}, nil
	case ".params":
		return format{readParams, writeParams}, nil
	}
	return format{}, fmt.Errorf("%s: the name of a tensor file must end in .npy, .npz, .safetensors or .params", path)
}

// ReadFile returns the tensors in a .npz, .safetensors or TVM .params file, by name, or the one
// in a .npy file under the name "". The extension says which it is. A file that declares more
// than it could hold is refused before that much is allocated.
//
// A .json file is the index of sharded safetensors, such as model.safetensors.index.json. The
// result then holds the tensors of every shard.
func ReadFile(path string) (map[string]*Tensor, error) {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return readShards(path)
	}
	format, err := formatOf(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It is only read.
	contents, err := contentsOf(file)
	if err != nil {
		return nil, err
	}
	return format.readNamed(path, contents)
}

// readNamed reads a file, which errors call by name.
func (f format) readNamed(name string, contents *io.SectionReader) (map[string]*Tensor, error) {
	tensors, err := f.read(contents)
	if errors.Is(err, io.EOF) {
		err = errCutShort
	}
	if err != nil && isLFSPointer(contents) {
		err = lfs.ErrPointer
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return tensors, nil
}

func isLFSPointer(contents *io.SectionReader) bool {
	head, err := io.ReadAll(io.NewSectionReader(contents, 0, lfs.MaxSize+1))
	return err == nil && lfs.IsPointer(head)
}

func contentsOf(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	data, err := io.ReadAll(file) // A pipe has no size until it ends.
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// WriteFile writes tensors under their names, in the format that [ReadFile]
// expects of that path. The tensors that are named in first come first, and the
// rest follow in alphabetical order. A .npy file holds one tensor and no name.
// The file appears whole or not at all.
func WriteFile(path string, tensors map[string]*Tensor, first ...string) error {
	format, err := formatOf(path)
	if err != nil {
		return err
	}
	names, ordered, err := inOrder(tensors, first)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return atomicfile.Write(path, func(w io.Writer) error { return format.write(w, names, ordered) })
}

// inOrder lists the tensors that are named in first, and then the rest in
// alphabetical order.
func inOrder(tensors map[string]*Tensor, first []string) (names []string, ordered []*Tensor, err error) {
	seen := map[string]bool{}
	for _, name := range slices.Concat(first, slices.Sorted(maps.Keys(tensors))) {
		t := tensors[name]
		if t == nil || t.dtype.Size() == 0 {
			return nil, nil, fmt.Errorf("tensor %q has no value", name)
		}
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
			ordered = append(ordered, t)
		}
	}
	return names, ordered, nil
}

var errCutShort = errors.New("the file is cut short")

func insert(tensors map[string]*Tensor, name string, t *Tensor) error {
	if tensors[name] != nil {
		return fmt.Errorf("two tensors are named %q", name)
	}
	tensors[name] = t
	return nil
}

func inTensor(name string, err error) error { return fmt.Errorf("tensor %q: %w", name, err) }

// readElements reads the elements of a tensor from r. The file has available
// bytes for them, which must be just what the shape needs.
func readElements(r io.Reader, available int64, d DType, shape []int) (*Tensor, error) {
	size, err := ByteSize(d, shape)
	if err != nil {
		return nil, err
	}
	if int64(size) != available {
		return nil, fmt.Errorf("%w: %v%v takes %d bytes, but the file has %d for it", ErrShape, d, shape, size, available)
	}
	t, err := Zeros(d, shape...)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(r, t.data); err != nil {
		return nil, err
	}
	if d == Bool {
		for i, b := range t.data {
			t.data[i] = min(b, 1)
		}
	}
	return t, nil
}

func writeAll(w io.Writer, parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
