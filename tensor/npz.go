package tensor

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxInflation is the greatest ratio by which deflate can compress.
const maxInflation = 1032

// readNPZ reads a zip archive of .npy files.
func readNPZ(file *io.SectionReader) (map[string]*Tensor, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is used as a path.
		return nil, fmt.Errorf("not in NumPy's .npz format: %w", err)
	}
	tensors := map[string]*Tensor{}
	unclaimed := uint64(file.Size())
	for _, member := range archive.File {
		if strings.HasSuffix(member.Name, "/") {
			continue
		}
		name := strings.TrimSuffix(member.Name, ".npy")
		if !fits(member, unclaimed) {
			return nil, inTensor(name, fmt.Errorf("it declares %d bytes, more than the file could hold", member.UncompressedSize64))
		}
		unclaimed -= member.CompressedSize64
		t, err := readMember(member)
		if err != nil {
			return nil, inTensor(name, err)
		}
		if err := insert(tensors, name, t); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

// fits reports whether the sizes that a member declares are possible, given the
// bytes of the file that earlier members have not claimed.
func fits(member *zip.File, unclaimed uint64) bool {
	limit := member.CompressedSize64
	if member.Method != zip.Store {
		limit *= maxInflation
	}
	return member.CompressedSize64 <= unclaimed && member.UncompressedSize64 <= limit
}

func readMember(member *zip.File) (*Tensor, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }() // It is only read.
	t, err := readArray(r, int64(member.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, r) // The checksum is tested at the end.
	return t, err
}

func writeNPZ(w io.Writer, names []string, tensors []*Tensor) error {
	archive := zip.NewWriter(w)
	for i, t := range tensors {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: names[i] + ".npy", Method: zip.Store})
		if err == nil {
			err = writeArray(member, t)
		}
		if err != nil {
			return inTensor(names[i], err)
		}
	}
	return archive.Close()
}
