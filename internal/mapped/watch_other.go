//go:build !unix && !windows

package mapped

import (
	"errors"
	"os"
)

// A watch is never made on a system that cannot map files.
type watch struct{ file *os.File }

func newWatch(file *os.File) (*watch, error) {
	return nil, errors.Join(errors.ErrUnsupported, file.Close())
}

func (*watch) unchanged(func() error) (bool, error) { return false, errors.ErrUnsupported }
