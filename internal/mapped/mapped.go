// Package mapped maps a file into memory, and notices if the file then changes.
//
// A mapping shows whatever its file holds now. If another process writes to the file, the mapped bytes
// change, and if it truncates the file, reading them faults. So whoever reads a mapping does it inside
// [pages.Guard], and calls [File.Check] before using what it has computed. If the check passes, no
// write had begun before it, and so the bytes that were read are those that were there at the start.
//
// On Unix the check compares the times and the size of the open file with those that it began with.
// On Windows the file is held open in a mode that refuses writers, so there is nothing to check.
// Renaming another file over the name, or deleting the name, leaves the open file as it is.
package mapped

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/tenon/tenon/internal/pages"
)

// ErrChanged is wrapped by the error of a file that no longer holds what it did when it was opened.
var ErrChanged = errors.New("the file has changed since it was loaded")

// smallBytes is the size below which a file is read instead. That is no slower than mapping it, and
// costs neither a file descriptor nor a check in each run.
const smallBytes = 256 << 10

// A File is the contents of a file, which are mapped unless it is small or is not on disk.
type File struct {
	// Verify, unless it is nil, reports whether the contents still match checksums that the caller has.
	// It decides the case in which the file's times leave a doubt. Set it before the first check.
	Verify func() error

	name    string
	data    []byte
	mapping mmap.MMap // Nil unless the file is mapped.
	watch   *watch    // Likewise.
}

// FromBytes returns a File whose contents are data.
func FromBytes(data []byte) *File { return &File{data: data} }

// Open returns the contents of a file, which it takes over even if it fails.
func Open(file fs.File) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	onDisk, ok := file.(*os.File)
	if !ok || !pages.CanMap || !info.Mode().IsRegular() || info.Size() < smallBytes {
		defer file.Close()
		return read(file, info)
	}
	w, err := newWatch(onDisk)
	if err != nil {
		return nil, err
	}
	mapping, err := mmap.Map(w.file, mmap.RDONLY, 0)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", onDisk.Name(), err), w.file.Close())
	}
	return &File{name: onDisk.Name(), data: mapping, mapping: mapping, watch: w}, nil
}

// read copies a file into memory, and refuses one that is written to meanwhile.
func read(file fs.File, before fs.FileInfo) (*File, error) {
	contents := bytes.NewBuffer(make([]byte, 0, max(before.Size(), 0)+bytes.MinRead))
	if _, err := contents.ReadFrom(file); err != nil {
		return nil, err
	}
	after, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if before.Mode().IsRegular() && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return nil, changed(before.Name())
	}
	return FromBytes(contents.Bytes()), nil
}

func changed(name string) error {
	return fmt.Errorf("%s: %w: load it again, and replace a file that is in use only by renaming another over it", name, ErrChanged)
}

// Bytes returns the contents, which are valid until the file is closed.
func (f *File) Bytes() []byte { return f.data }

// IsMapped reports whether the contents are a mapping. If they are not, they cannot change.
func (f *File) IsMapped() bool { return f.mapping != nil }

// Contains reports whether b is a part of the mapping, and is not empty.
func (f *File) Contains(b []byte) bool {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(f.mapping)))
	return len(b) > 0 && offset < uintptr(len(f.mapping))
}

// Evict drops the mapping's pages from the process's memory. Any that is read again comes back from
// the system's cache.
func (f *File) Evict() { pages.Evict(f.mapping) }

// Check returns an error that wraps [ErrChanged] if the contents may differ from what they were when
// the file was opened. It is safe for concurrent use, and allocates nothing while the file is untouched.
func (f *File) Check() error {
	if f.watch == nil {
		return nil
	}
	same, err := f.watch.unchanged(f.Verify)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if !same {
		return changed(f.name)
	}
	return nil
}

// Close releases the contents.
func (f *File) Close() error {
	var err error
	if f.IsMapped() {
		err = errors.Join(f.mapping.Unmap(), f.watch.file.Close())
	}
	*f = File{}
	return err
}
