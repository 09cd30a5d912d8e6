package tensor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A .npy file is npyMagic, a version in two bytes, the length of a header (two bytes in version
// 1, and four since), the header, which is a Python dictionary, and then the elements.
const (
	npyMagic     = "\x93NUMPY"
	npyAlignment = 64
)

var npyCodes = [...]string{
	Bool: "b1", Int8: "i1", Int16: "i2", Int32: "i4", Int64: "i8",
	Uint8: "u1", Uint16: "u2", Uint32: "u4", Uint64: "u8", Float16: "f2", Float32: "f4", Float64: "f8",
}

var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)

	errNotNPY = errors.New("not in NumPy's .npy format")
)

type npyHeader struct {
	dtype              DType
	shape              []int
	bigEndian, fortran bool
}

func readNPY(file *io.SectionReader) (map[string]*Tensor, error) {
	t, err := readArray(file, file.Size())
	return map[string]*Tensor{"": t}, err
}

// readArray reads a .npy file of the given size.
func readArray(r io.Reader, size int64) (*Tensor, error) {
	rest := &io.LimitedReader{R: r, N: size}
	header, err := readNPYHeader(rest)
	if err != nil {
		return nil, err
	}
	t, err := readElements(rest, rest.N, header.dtype, header.shape)
	if err != nil {
		return nil, err
	}
	if header.bigEndian {
		for element := range slices.Chunk(t.data, t.dtype.Size()) {
			slices.Reverse(element)
		}
	}
	if header.fortran {
		return fromColumnMajor(t)
	}
	return t, nil
}

func readNPYHeader(r io.Reader) (npyHeader, error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil || !bytes.HasPrefix(start, []byte(npyMagic)) {
		return npyHeader{}, errNotNPY
	}
	var length [4]byte
	width := len(length)
	switch version := start[len(npyMagic)]; version {
	case 1:
		width = 2
	case 2, 3:
	default:
		return npyHeader{}, fmt.Errorf("unsupported version %d of the .npy format", version)
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return npyHeader{}, errCutShort
	}
	var text strings.Builder // It grows with what is there, and not with what is declared.
	if _, err := io.CopyN(&text, r, int64(binary.LittleEndian.Uint32(length[:]))); err != nil {
		return npyHeader{}, err
	}
	return parseNPYHeader(text.String())
}

func parseNPYHeader(text string) (npyHeader, error) {
	descr := npyDescr.FindStringSubmatch(text)
	order := npyOrder.FindStringSubmatch(text)
	shape := npyShape.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return npyHeader{}, fmt.Errorf("%w: the header needs descr, fortran_order and shape", errNotNPY)
	}
	if descr[2] == "" {
		return npyHeader{}, errors.New("an array of records is not a tensor")
	}
	dtype := slices.Index(npyCodes[:], descr[2])
	if dtype < 0 {
		return npyHeader{}, fmt.Errorf("unsupported dtype %.40q: only bools, integers and floats of up to 64 bits can be read", descr[1]+descr[2])
	}
	header := npyHeader{dtype: DType(dtype), bigEndian: descr[1] == ">", fortran: order[1] == "True"}
	for extent := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(extent, "L")) // Python 2 marked long integers so.
		if err != nil {
			return npyHeader{}, fmt.Errorf("%w: the header gives an extent of %.40q", ErrShape, extent)
		}
		header.shape = append(header.shape, n)
	}
	return header, nil
}

// fromColumnMajor reorders elements that were stored with the first axis varying fastest.
func fromColumnMajor(stored *Tensor) (*Tensor, error) {
	t, err := Zeros(stored.dtype, stored.shape...)
	if err != nil {
		return nil, err
	}
	extents := slices.DeleteFunc(slices.Clone(t.shape), func(n int) bool { return n == 1 })
	size := t.dtype.Size()
	for from := range t.Len() {
		to, rest := 0, from
		for _, n := range extents {
			to = to*n + rest%n
			rest /= n
		}
		copy(t.data[to*size:][:size], stored.data[from*size:])
	}
	return t, nil
}

func writeNPY(w io.Writer, _ []string, tensors []*Tensor) error {
	if len(tensors) != 1 {
		return fmt.Errorf("a .npy file holds one tensor, and there are %d; use .npz", len(tensors))
	}
	return writeArray(w, tensors[0])
}

func checkNumPyHas(d DType) error {
	if npyCodes[d] == "" {
		return fmt.Errorf("NumPy has no %v; use .safetensors", d)
	}
	return nil
}

func writeArray(w io.Writer, t *Tensor) error {
	if err := checkNumPyHas(t.dtype); err != nil {
		return err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "{'descr': '<%s', 'fortran_order': False, 'shape': (", npyCodes[t.dtype])
	for _, n := range t.shape {
		fmt.Fprintf(&text, "%d, ", n)
	}
	text.WriteString("), }")
	start := []byte(npyMagic + "\x01\x00")
	for (len(start)+2+text.Len()+1)%npyAlignment != 0 {
		text.WriteByte(' ')
	}
	text.WriteByte('\n')
	if text.Len() > math.MaxUint16 {
		return fmt.Errorf("NumPy cannot hold a tensor of rank %d", len(t.shape))
	}
	return writeAll(w, binary.LittleEndian.AppendUint16(start, uint16(text.Len())), text.Bytes(), t.data)
}
