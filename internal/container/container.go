// Package container reads and writes the outer layer of a .tenon file: a versioned header, and
// numbered parts that each have a checksum. docs/format.md gives the layout.
package container

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/pages"
)

const (
	// Magic begins every file. No text or ONNX model begins so.
	Magic = "\x89TENON\r\n"
	// Version is the one that is written. It and all before it are read.
	Version = 2
	// Alignment divides the offset of every part.
	Alignment = 64

	headerBytes = len(Magic) + 4 + 4 // With the version and the number of parts.
	entryBytes  = 8 + 4              // A part's size and checksum.
)

// Errors that those of a bad file wrap.
var (
	ErrDamaged = errors.New("the compiled file is damaged")
	ErrVersion = errors.New("the compiled file needs a later release of Tenon")
)

// Damagedf returns an error that wraps [ErrDamaged].
func Damagedf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// A File is a list of parts, which are slices of the data that it was opened on.
type File struct {
	version int
	parts   []part
}

type part struct {
	data []byte
	sum  uint32
}

func padding(offset int) int { return -offset & (Alignment - 1) }

// Open checks all of a file but the contents of its parts.
func Open(data []byte) (*File, error) {
	if n := min(len(data), len(Magic)); string(data[:n]) != Magic[:n] {
		return nil, Damagedf("it does not begin as a .tenon file does")
	}
	if len(data) < headerBytes {
		return nil, Damagedf("it is cut short, at %d bytes", len(data))
	}
	version := binary.LittleEndian.Uint32(data[len(Magic):])
	if version > Version {
		return nil, fmt.Errorf("%w: it has version %d of the format, and this release reads up to %d", ErrVersion, version, Version)
	}
	count := uint64(binary.LittleEndian.Uint32(data[len(Magic)+4:]))
	if count*entryBytes+4 > uint64(len(data)-headerBytes) {
		return nil, Damagedf("it is cut short, at %d bytes", len(data))
	}
	offset := headerBytes + int(count)*entryBytes
	if crc32.ChecksumIEEE(data[:offset]) != binary.LittleEndian.Uint32(data[offset:]) {
		return nil, Damagedf("its header does not match its checksum")
	}
	if count == 0 {
		return nil, Damagedf("it has no parts")
	}
	f := &File{version: int(version), parts: make([]part, count)}
	offset += 4
	for i := range f.parts {
		entry, begin := data[headerBytes+i*entryBytes:], offset+padding(offset)
		size := binary.LittleEndian.Uint64(entry)
		if begin > len(data) || size > uint64(len(data)-begin) {
			return nil, Damagedf("it is cut short, at %d bytes", len(data))
		}
		if len(bytes.TrimLeft(data[offset:begin], "\x00")) > 0 {
			return nil, Damagedf("the padding at offset %d is not zero", offset)
		}
		offset = begin + int(size)
		f.parts[i] = part{data[begin:offset:offset], binary.LittleEndian.Uint32(entry[8:])}
	}
	if offset < len(data) {
		return nil, Damagedf("it should end at %d bytes, but has %d", offset, len(data))
	}
	return f, nil
}

// Version returns that of the format in which the file was written.
func (f *File) Version() int { return f.version }

// Len returns the number of parts.
func (f *File) Len() int { return len(f.parts) }

// Unchecked returns a part without reading it. It may be wrong until [File.Check] has passed.
func (f *File) Unchecked(i int) []byte { return f.parts[i].data }

// Part returns a part that matches its checksum.
func (f *File) Part(i int) ([]byte, error) { return f.parts[i].data, f.check(i, func(int, []byte) {}) }

// Check compares every part with its checksum, on all cores. It calls done, from any goroutine, with
// each piece of the data that it has finished with. The data may be a mapped file, and a fault in
// reading it is returned as an error.
func (f *File) Check(done func(part int, piece []byte)) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, len(f.parts))
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(f.parts); i = int(next.Add(1)) - 1 {
				errs[i] = pages.Guard(func() error { return f.check(i, done) })
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

func (f *File) check(i int, done func(int, []byte)) error {
	const pieceBytes = 4 << 20
	var sum uint32
	for piece := range slices.Chunk(f.parts[i].data, pieceBytes) {
		sum = crc32.Update(sum, crc32.IEEETable, piece)
		done(i, piece)
	}
	if sum != f.parts[i].sum {
		return Damagedf("part %d of its %d does not match its checksum", i, len(f.parts))
	}
	return nil
}
