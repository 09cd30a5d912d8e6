package cuda

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/kernel"
)

// libraryVersion returns that of cuBLASLt, or 0 if it is not installed. The library is large, so it is not
// loaded until a product could use it.
func libraryVersion() int {
	version, _ := cu.LoadLt()
	return version
}

// checkNamedLibrary returns an error if the environment names a cuBLASLt that cannot be loaded.
func checkNamedLibrary() error {
	if os.Getenv("TENON_CUDA_BLASLT") == "" {
		return nil
	}
	_, err := cu.LoadLt()
	return err
}

// A library is a device's handle of cuBLASLt, which is made when it is first needed.
type library struct {
	mu     sync.Mutex
	handle cu.Lt
	closed bool
}

// A libraryProduct is a step that cuBLASLt is ready to run.
type libraryProduct struct {
	handle    cu.Lt
	algorithm cu.LtAlgorithm
}

// prepare asks the library for the algorithm of a step.
func (l *library) prepare(context cu.Context, call *gen.LibraryCall) (p libraryProduct, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return p, errDeviceClosed
	}
	err = outsideCapture(context, func() (err error) {
		if l.handle == 0 {
			if l.handle, err = cu.NewLt(); err != nil {
				return err
			}
		}
		p.handle = l.handle
		p.algorithm, err = l.handle.Algorithm(&call.LtProduct, call.Rank)
		return err
	})
	return p, err
}

func (l *library) close(context cu.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.handle == 0 {
		return nil
	}
	return outsideCapture(context, l.handle.Destroy)
}

// program plans a call and starts to load it. Where the library declines a product, our own kernels take it.
// The options are changed to exclude whatever could not be used.
func (d *device) program(k *kernel.Kernel, c kernel.Call, options *gen.Options) (*program, error) {
	for {
		plan, err := d.proofs.plan(k, c, options)
		if err != nil {
			return nil, err
		}
		p := d.load(plan)
		if len(plan.Steps) == 0 || plan.Steps[0].Library == nil {
			return p, nil
		}
		p.library, err = d.library.prepare(d.context, plan.Steps[0].Library)
		// A device that checks the library must not pass the check with another kernel.
		if err == nil || d.proofs == nil || errors.Is(err, errDeviceClosed) {
			return p, err
		}
		options.Disabled = append(slices.Clip(options.Disabled), gen.LibraryProduct)
	}
}

// runLibrary queues the step of a task that cuBLASLt runs.
func (c *channel) runLibrary(t *task, step *gen.Step) error {
	at := func(pointer int) uint64 { return t.address(step.Pointers[pointer]) }
	addresses := cu.LtAddresses{A: at(gen.LibraryA), B: at(gen.LibraryB), C: at(gen.LibraryC), D: at(gen.LibraryD), Bias: at(gen.LibraryBias)}
	if step.Library.Workspace > 0 {
		addresses.Workspace = (at(gen.LibraryWorkspace) + cu.LtWorkspaceAlignment - 1) &^ (cu.LtWorkspaceAlignment - 1)
	}
	prepared := &t.program.library
	return c.ltLauncher.Launch(prepared.handle, c.forOtherWork(), &step.Library.LtProduct, &prepared.algorithm, addresses)
}
