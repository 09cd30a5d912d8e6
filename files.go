package tenon

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/edsrzf/mmap-go"

	"github.com/tenon/tenon/internal/pages"
)

// files are where a program comes from: one file, and the folder that holds any external data.
type files struct {
	path     string
	data     []byte
	beside   func(location string) (fs.File, error) // Nil if there is no folder.
	mappings []mmap.MMap
}

func openPath(name string) (f files, err error) {
	f = files{path: name, beside: func(location string) (fs.File, error) { return openExternal(filepath.Dir(name), location) }}
	f.data, err = f.read(os.Open(name))
	return f, err
}

// openExternal opens a file of external data, whose location is known not to climb out of the
// model's folder. Symbolic links are followed, since Hugging Face's cache is made of them.
func openExternal(folder, location string) (fs.File, error) {
	name := filepath.Join(folder, location)
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // Reading a pipe or a device might never end.
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.Open(name)
}

func openFS(fsys fs.FS, name string) (f files, err error) {
	f = files{path: name, beside: func(location string) (fs.File, error) {
		return fsys.Open(path.Join(path.Dir(name), filepath.ToSlash(location)))
	}}
	f.data, err = f.read(fsys.Open(name))
	return f, err
}

// read returns the contents of a file that has just been opened, and closes it.
func (f *files) read(file fs.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	onDisk, ok := file.(*os.File)
	if !ok || !pages.CanMap || !info.Mode().IsRegular() || info.Size() == 0 { // An embedded file or a pipe, say.
		contents := bytes.NewBuffer(make([]byte, 0, max(info.Size(), 0)+bytes.MinRead))
		_, err := contents.ReadFrom(file)
		return contents.Bytes(), err
	}
	mapping, err := mmap.Map(onDisk, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", onDisk.Name(), err)
	}
	f.mappings = append(f.mappings, mapping)
	return mapping, nil
}

// evict drops the pages of the mapped files from the process's memory. Any that is read again comes
// back from the system's cache.
func (f *files) evict() {
	for _, mapping := range f.mappings {
		pages.Evict(mapping)
	}
}

func (f *files) close() (err error) {
	for _, mapping := range f.mappings {
		err = errors.Join(err, mapping.Unmap())
	}
	f.data, f.mappings = nil, nil
	return err
}
