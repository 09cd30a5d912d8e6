package collective

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
)

// A Library runs collectives between devices of one kind by its own means, as NCCL does between GPUs.
// It is given only calls that every rank has agreed on, one at a time and in one order, and never a mean.
type Library interface {
	// Supports reports whether the library gives the ring's result, but for rounding.
	Supports(o Op) bool
	// Run returns when the output is complete, or soon after stopped has returned an error.
	Run(c Call, stopped func() error) error
	Close() error
}

// A LibraryOpener is called on every rank at once, to open a library on the device with that name.
// Through gather, each rank gives some bytes, and gets those of all, by rank. If the library is not
// to be used, every rank returns nil and no error.
type LibraryOpener func(rank int, device string, gather func(own []byte) ([][]byte, error)) (Library, error)

// RegisterLibrary offers a library to groups whose ranks are all on one kind of device. It panics if
// the kind has one.
func RegisterLibrary(kind string, open LibraryOpener) {
	registryMu.Lock()
	defer registryMu.Unlock()
	if libraries[kind] != nil {
		panic("collective: a library for " + kind + " is registered twice")
	}
	libraries[kind] = open
}

func openerFor(kind string) LibraryOpener {
	registryMu.RLock()
	defer registryMu.RUnlock()
	return libraries[kind]
}

// libraryState holds an executor's library. The library is opened by the first
// call for which every rank votes to use one.
type libraryState struct {
	mu      sync.Mutex // Held by the call that may use it.
	device  string     // The device on which opening was tried, or "" if it has not been.
	library Library
}

// claim reports whether this rank could give a call to the library. If so, it holds mu.
func (s *libraryState) claim(device backend.Description) bool {
	if openerFor(device.Kind) == nil || !s.mu.TryLock() {
		return false
	}
	if s.device == "" || s.device == device.Name && s.library != nil {
		return true
	}
	s.mu.Unlock()
	return false
}

// run gives the library a call for which every rank's claim has succeeded. It
// reports false if there is no library, or if that does not support the call.
func (s *libraryState) run(x *execution) (ran bool, err error) {
	if s.device == "" {
		s.device = x.deviceInfo.Name
		if s.library, err = openerFor(x.deviceInfo.Kind)(x.rank, s.device, x.gather); err != nil {
			return false, err
		}
	}
	c := x.call
	mean := c.Kind.reduces() && c.Reducer == kernel.Mean
	if mean {
		c.Reducer = kernel.Sum
	}
	if s.library == nil || !s.library.Supports(c.Op) {
		return false, nil
	}
	start := time.Now()
	err = s.library.Run(c, func() error {
		if timeout := x.executor.timeout; time.Since(start) > timeout {
			return fmt.Errorf("waiting for the result of %s: %w within %v", c.Kind, ErrTimeout, timeout)
		}
		if err := x.transport.Err(); err != nil {
			return err
		}
		return context.Cause(x.ctx)
	})
	if err == nil && mean {
		if err = x.divide(); err == nil {
			err = c.Stream.Wait()
		}
	}
	return true, err
}

func (s *libraryState) close() error {
	if s.library == nil {
		return nil
	}
	return s.library.Close()
}
