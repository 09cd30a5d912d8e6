package mapped

import (
	"os"

	"golang.org/x/sys/windows"
)

// A watch is a handle that keeps others from opening its file for writing.
type watch struct{ file *os.File }

// newWatch takes over the file, even if it fails. [os.Open] lets others write, so the file is opened again.
func newWatch(file *os.File) (*watch, error) {
	defer file.Close()
	name, err := windows.UTF16PtrFromString(file.Name())
	if err != nil {
		return nil, err
	}
	const othersMay = windows.FILE_SHARE_READ | windows.FILE_SHARE_DELETE // Renaming counts as deleting.
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, othersMay, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: file.Name(), Err: err}
	}
	return &watch{os.NewFile(uintptr(handle), file.Name())}, nil
}

func (*watch) unchanged(func() error) (bool, error) { return true, nil }
