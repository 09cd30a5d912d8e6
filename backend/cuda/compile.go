package cuda

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

// A compiler turns sources into images for one target, by way of a cache on disk.
type compiler struct {
	version cu.Version
	target  cu.Target
}

func (c compiler) compile(source string) ([]byte, error) {
	folder := cacheFolder()
	if folder == "" {
		return cu.Compile(source, c.target)
	}
	path := filepath.Join(folder, fmt.Sprintf("%v-%v-%x", c.target, c.version, sha256.Sum256([]byte(source))))
	if image := readCached(path); image != nil {
		return image, nil
	}
	image, err := cu.Compile(source, c.target)
	if err == nil {
		_ = writeCached(path, image) // A cache that cannot be written costs only time.
	}
	return image, err
}

// cacheFolder returns "" if there is to be no cache.
func cacheFolder() string {
	if named := os.Getenv("TENON_CUDA_CACHE"); named == "off" {
		return ""
	} else if named != "" {
		return named
	}
	root, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(root, "tenon", "cuda")
}

// A cached file is an image and its checksum, since the driver takes a damaged image on trust.
func readCached(path string) []byte {
	file, err := os.ReadFile(path)
	size := len(file) - sha256.Size
	if err != nil || size <= 0 {
		return nil
	}
	if sum := sha256.Sum256(file[:size]); !bytes.Equal(sum[:], file[size:]) {
		return nil
	}
	return file[:size]
}

// writeCached renames the file into place, so that another process sees all of it or none.
func writeCached(path string, image []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	sum := sha256.Sum256(image)
	_, err = file.Write(append(image[:len(image):len(image)], sum[:]...))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// A function is a kernel that is, or will be, loaded on a device.
type function struct {
	ready  chan struct{} // Closed when the rest is set.
	module cu.Module
	handle cu.Function
	err    error
}

func (f *function) wait() error {
	<-f.ready
	return f.err
}

// kernels holds one function for each source that a device has been asked for.
type kernels struct {
	context  cu.Context
	compiler compiler
	slots    chan struct{} // Bounds the compilations that run at once.
	closed   atomic.Bool   // Set with mu held.

	writer func() *function // That of [gen.WriteStep].

	mu       sync.Mutex
	bySource map[string]*function
}

func (k *kernels) start(context cu.Context, c compiler) {
	k.context, k.compiler = context, c
	k.slots = make(chan struct{}, runtime.GOMAXPROCS(0))
	k.bySource = map[string]*function{}
	k.writer = sync.OnceValue(func() *function { return k.function(gen.WriteStep()) })
}

// function returns at once, and compiles in the background if it must.
func (k *kernels) function(s gen.Step) *function {
	k.mu.Lock()
	defer k.mu.Unlock()
	if f := k.bySource[s.Source]; f != nil {
		return f
	}
	f := &function{ready: make(chan struct{})}
	k.bySource[s.Source] = f
	go func() {
		defer close(f.ready)
		k.slots <- struct{}{}
		defer func() { <-k.slots }()
		f.err = k.load(f, s)
	}()
	return f
}

func (k *kernels) load(f *function, s gen.Step) error {
	if k.closed.Load() {
		return errDeviceClosed
	}
	image, err := k.compiler.compile(s.Source)
	if err != nil {
		return err
	}
	return outsideCapture(k.context, func() error {
		if f.module, err = cu.LoadModule(image); err != nil {
			return err
		}
		f.handle, err = f.module.Function(s.Name)
		return err
	})
}

// close waits for the compilations that have begun, and drops the others.
func (k *kernels) close() (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed.Store(true)
	for _, f := range k.bySource {
		<-f.ready
		if f.module != 0 {
			err = errors.Join(err, outsideCapture(k.context, f.module.Unload))
		}
	}
	clear(k.bySource)
	return err
}
