package variants

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/internal/mapped"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/vm"
)

// An Origin says where a program is to be read from.
type Origin struct {
	path   string                                 // What errors call it.
	open   func() (*mapped.File, error)           // Nil if it is a module.
	beside func(location string) (fs.File, error) // Opens external data. Nil if there is no folder.
	module *ir.Module
}

// FromPath is a file on disk.
func FromPath(name string) Origin {
	return Origin{
		path:   name,
		open:   func() (*mapped.File, error) { return contentsOf(os.Open(name)) },
		beside: func(location string) (fs.File, error) { return openExternal(filepath.Dir(name), location) },
	}
}

// FromFS is a file in a file system.
func FromFS(fsys fs.FS, name string) Origin {
	return Origin{
		path: name,
		open: func() (*mapped.File, error) { return contentsOf(fsys.Open(name)) },
		beside: func(location string) (fs.File, error) {
			return fsys.Open(path.Join(path.Dir(name), filepath.ToSlash(location)))
		},
	}
}

// FromBytes is the contents of a file.
func FromBytes(name string, data []byte) Origin {
	return Origin{path: name, open: func() (*mapped.File, error) { return mapped.FromBytes(data), nil }}
}

// FromModule is a module, which is lowered in place.
func FromModule(m *ir.Module) Origin {
	o := Origin{path: "the module", module: m}
	if main := m.Def(ir.Main); main != nil && main.Span.Source != nil {
		o.path = main.Span.Source.Path
	}
	return o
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

// contentsOf takes the results of opening a file.
func contentsOf(file fs.File, err error) (*mapped.File, error) {
	if err != nil {
		return nil, err
	}
	return mapped.Open(file)
}

// files are those that a source has mapped into memory. Others can change them at any time, so all that
// reads them goes through guard, or else through the VM, which has its own.
type files []*mapped.File

// add returns the contents of a file, and keeps the file if it is mapped.
func (list *files) add(f *mapped.File) []byte {
	if f.IsMapped() {
		*list = append(*list, f)
	}
	return f.Bytes()
}

// guard calls f, which reads the files and may add to them. If one of them has changed, before or
// meanwhile, guard returns that error in place of whatever f made of the new bytes: a success, a fault,
// an error or a panic.
func (list *files) guard(f func() error) (err error) {
	if err := list.check(); err != nil {
		return err
	}
	defer func() {
		changed := list.check()
		if changed != nil {
			_ = recover()
		}
		err = cmp.Or(changed, err)
	}()
	return pages.Guard(f)
}

func (list *files) check() error {
	for _, f := range *list {
		if err := f.Check(); err != nil {
			return err
		}
	}
	return nil
}

// evict drops the files' pages from the process's memory.
func (list *files) evict() {
	for _, f := range *list {
		f.Evict()
	}
}

func (list *files) forVM() []vm.File {
	converted := make([]vm.File, len(*list))
	for i, f := range *list {
		converted[i] = f
	}
	return converted
}

func (list *files) close() (err error) {
	for _, f := range *list {
		err = errors.Join(err, f.Close())
	}
	*list = nil
	return err
}
