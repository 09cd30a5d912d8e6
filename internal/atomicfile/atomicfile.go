// Package atomicfile writes a file that appears whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write replaces the file at path by what fill writes, which is buffered. If anything fails, the
// old file is untouched and no other is left behind. An old file's permissions are kept, and a
// symbolic link to one is followed. A device or a pipe cannot be replaced, so it is written to.
func Write(path string, fill func(io.Writer) error) error {
	err := write(path, fill)
	if err == nil {
		return nil
	}
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) && filepath.Ext(failed.Path) == temporary {
		err = failed.Err // That file's name would mean nothing to the reader.
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

const temporary = ".partial"

func write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, nil, fill)
	case err != nil:
		return err
	case old.Mode().IsRegular():
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		return replace(path, old, fill)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(buffered(file, fill), file.Close())
}

func replace(path string, old fs.FileInfo, fill func(io.Writer) error) error {
	// Unlike os.CreateTemp, this gives the permissions that any new file would have.
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%x%s", rand.Uint64(), temporary))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { // These do nothing after a success, and tidy up after a failure or a panic.
		_ = file.Close()
		_ = os.Remove(name)
	}()
	if old != nil {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := buffered(file, fill); err != nil {
		return err
	}
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriter(w)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
