//go:build unix

package mapped

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A watch tells from a file's status whether the file has been written to.
//
// The system sets a file's modification time (mtime) before it changes the contents. But a writer can
// put the old mtime back, as `cp -p` does between two files that a reproducible build gave one date.
// The status-change time (ctime) cannot be put back, though it also changes when the file is renamed,
// deleted, linked or given other permissions. So a new ctime alone counts as a write, unless one of
// those accounts for it or the contents are verified.
type watch struct {
	file *os.File
	fd   int
	path string // Absolute.

	accepted atomic.Pointer[status] // The latest at which the contents were intact. Nil once they are not.

	mu      sync.Mutex // Held to judge a new status. It guards wasAway.
	wasAway bool       // Whether the path led elsewhere when the status was accepted.
}

// A status is what the system says of a file, less the access time.
type status struct {
	size         int64
	mtime, ctime int64 // In nanoseconds.
	attributes
}

type attributes struct {
	links        uint64
	mode         uint32
	owner, group uint32
}

// tick is the longest step of the clock that file times come from, where they have fractions of a second.
const tick = 10 * time.Millisecond

// newWatch takes over the file, even if it fails.
func newWatch(file *os.File) (*watch, error) {
	path, err := filepath.Abs(file.Name())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w := &watch{file: file, fd: int(file.Fd()), path: path}
	first, err := w.status()
	if err != nil {
		return nil, errors.Join(&os.PathError{Op: "stat", Path: file.Name(), Err: err}, file.Close())
	}
	w.accepted.Store(&first)
	first.awaitNextTick()
	return w, nil
}

//nolint:unconvert // The fields have other types on other systems.
func (w *watch) status() (status, error) {
	var s unix.Stat_t
	err := unix.Fstat(w.fd, &s)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstat(w.fd, &s)
	}
	return status{s.Size, s.Mtim.Nano(), s.Ctim.Nano(), attributes{uint64(s.Nlink), uint32(s.Mode), s.Uid, s.Gid}}, err
}

// awaitNextTick returns once a write would give the file a later time than s has. It waits only for a
// file that has just been changed.
func (s status) awaitNextTick() {
	step := tick
	if s.ctime%int64(time.Second) == 0 {
		step = 2 * time.Second // The file system keeps whole seconds or, like FAT, even ones.
	}
	age := time.Since(time.Unix(0, s.ctime))
	if age >= 0 {
		time.Sleep(step - age)
	}
}

func (w *watch) unchanged(verify func() error) (bool, error) {
	now, err := w.status()
	if err != nil {
		return false, err
	}
	if accepted := w.accepted.Load(); accepted != nil && now == *accepted {
		return true, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.judge(verify)
}

// judge accepts the file's new status, or else gives the file up for good.
func (w *watch) judge(verify func() error) (bool, error) {
	old := w.accepted.Load()
	if old == nil {
		return false, nil
	}
	first, err := w.status()
	if err != nil || first == *old { // Another goroutine may have accepted it.
		return err == nil, err
	}
	// A rename sets the ctime a moment before the name moves, so look again when it must be over.
	away := w.isAway()
	time.Sleep(tick)
	second, err := w.status()
	if err != nil {
		return false, err
	}
	stillAway := w.isAway()
	written := second.size != old.size || second.mtime != old.mtime
	renamed := w.wasAway || away || stillAway
	accounted := renamed || first.attributes != old.attributes || second.attributes != old.attributes
	if written || !accounted && (verify == nil || verify() != nil) {
		w.accepted.Store(nil)
		return false, nil
	}
	w.wasAway = stillAway
	w.accepted.Store(&second)
	return true, nil
}

// isAway reports whether the file's path no longer leads to it.
func (w *watch) isAway() bool {
	named, err := os.Stat(w.path)
	if err != nil {
		return true
	}
	open, err := w.file.Stat()
	return err == nil && !os.SameFile(named, open)
}
