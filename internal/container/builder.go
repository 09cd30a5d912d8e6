package container

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
)

// A Builder collects the parts of a file. The zero Builder has none.
type Builder struct {
	parts []part
	bySum map[uint32][]int
}

// Add returns the number of a part that holds data, which must not change until the file has been
// written. Equal data is held once.
func (b *Builder) Add(data []byte) int {
	sum := crc32.ChecksumIEEE(data)
	for _, i := range b.bySum[sum] {
		if bytes.Equal(b.parts[i].data, data) {
			return i
		}
	}
	if b.bySum == nil {
		b.bySum = map[uint32][]int{}
	}
	b.bySum[sum] = append(b.bySum[sum], len(b.parts))
	b.parts = append(b.parts, part{data, sum})
	return len(b.parts) - 1
}

// Len returns the number of parts.
func (b *Builder) Len() int { return len(b.parts) }

// Write writes a file of the parts, and then of one more, which is where a reader starts.
func (b *Builder) Write(w io.Writer, last []byte) error {
	parts := slices.Concat(b.parts, []part{{last, crc32.ChecksumIEEE(last)}})
	header := binary.LittleEndian.AppendUint32([]byte(Magic), Version)
	header = binary.LittleEndian.AppendUint32(header, uint32(len(parts)))
	for _, p := range parts {
		header = binary.LittleEndian.AppendUint64(header, uint64(len(p.data)))
		header = binary.LittleEndian.AppendUint32(header, p.sum)
	}
	pieces := [][]byte{binary.LittleEndian.AppendUint32(header, crc32.ChecksumIEEE(header))}
	for _, p := range parts {
		pieces = append(pieces, make([]byte, padding(len(pieces[len(pieces)-1]))), p.data)
	}
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
