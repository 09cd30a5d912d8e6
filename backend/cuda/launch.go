package cuda

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A program is a plan, and the function for each of its steps.
type program struct {
	gen.Plan
	functions []*function // Nil for a step of the library.
	library   libraryProduct
}

func (d *device) load(plan gen.Plan) *program {
	p := &program{Plan: plan, functions: make([]*function, len(plan.Steps))}
	for i, step := range plan.Steps {
		if step.Library == nil {
			p.functions[i] = d.kernels.function(step)
		}
		p.Steps[i].Source = "" // The device keeps one copy for all.
	}
	return p
}

// suits reports whether the buffers are aligned as p assumes.
func (p *program) suits(buffers []backend.Buffer) bool {
	for _, step := range p.Steps {
		for _, to := range step.Pointers {
			if to.Buffer != gen.Fault && buffers[to.Buffer].Addr()&uint64(to.Align-1) != 0 {
				return false
			}
		}
	}
	return true
}

// wait returns when every function is loaded.
func (p *program) wait() error {
	for _, f := range p.functions {
		if f == nil {
			continue
		}
		if err := f.wait(); err != nil {
			return err
		}
	}
	return nil
}

// A planned is a kernel that has been planned for one call. It never changes, so launches may share it.
type planned struct {
	kernel    *kernel.Kernel
	call      kernel.Call
	footprint *backend.Footprint
	aligned   *program
	// unaligned is compiled only if it is needed, which is not known until there are addresses.
	unaligned func() (*program, error)
}

type launch struct {
	*planned
	device *device
	fault  cu.Pinned // Nil unless an index can be bad.
}

func (*device) Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	return gen.Scratch(k, operands, result)
}

func (d *device) Bind(k *kernel.Kernel, c kernel.Call) (backend.Launch, error) {
	p, err := d.plan(k, c)
	if err != nil {
		return nil, err
	}
	l := &launch{device: d}
	if err := l.use(p); err != nil {
		return nil, err
	}
	return l, nil
}

func (d *device) plan(k *kernel.Kernel, c kernel.Call) (*planned, error) {
	if err := d.ledger.Check(backend.Buffer{}); err != nil {
		return nil, err
	}
	footprint, err := backend.NewFootprint(d, k, c)
	if err != nil {
		return nil, err
	}
	options := d.options
	if d.tuning != nil {
		if options.Method, err = d.tunedMethod(k, c); err != nil {
			return nil, err
		}
	}
	aligned, err := d.program(k, c, &options)
	if err != nil {
		return nil, err
	}
	c = cloneCall(c)
	unaligned := sync.OnceValues(func() (*program, error) {
		options.Unaligned = true
		return d.program(k, c, &options)
	})
	return &planned{kernel: k, call: c, footprint: footprint, aligned: aligned, unaligned: unaligned}, nil
}

// use makes l run a plan.
func (l *launch) use(p *planned) (err error) {
	l.planned = p
	if !p.aligned.Checks || l.fault != nil {
		return nil
	}
	pinned := &l.device.pinned
	if l.fault, err = pinned.fault(); err == nil {
		runtime.AddCleanup(l, pinned.returnFault, l.fault)
	}
	return err
}

func cloneCall(c kernel.Call) kernel.Call {
	all := append(slices.Clone(c.Operands), c.Result)
	for i, l := range all {
		all[i] = kernel.Layout{Shape: slices.Clone(l.Shape), Strides: slices.Clone(l.Strides)}
	}
	return kernel.Call{Operands: all[:len(c.Operands)], Result: all[len(c.Operands)]}
}

func (l *launch) String() string { return l.aligned.Name }

func (l *launch) programFor(buffers []backend.Buffer) (*program, error) {
	if l.aligned.suits(buffers) {
		return l.aligned, nil
	}
	return l.unaligned()
}

// takeFault returns the bad index that l has met since the last call. It must not be running.
func (l *launch) takeFault() error {
	if binary.LittleEndian.Uint64(l.fault) == 0 {
		return nil
	}
	index := int64(binary.LittleEndian.Uint64(l.fault[8:]))
	clear(l.fault)
	return &backend.LaunchError{Launch: l, Err: &kernel.IndexError{Index: index, Extent: int64(l.aligned.Extent)}}
}
