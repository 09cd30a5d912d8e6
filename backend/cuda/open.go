package cuda

import (
	"errors"
	"fmt"
	"io"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

type driver struct{}

func (driver) Count() (int, error) {
	if _, err := cu.Init(); err != nil {
		return 0, err
	}
	return cu.DeviceCount()
}

func (dr driver) Open(ordinal int, o backend.Options) (backend.Device, error) {
	count, err := dr.Count()
	switch {
	case err != nil:
		return nil, err
	case ordinal < 0 || ordinal >= count:
		return nil, fmt.Errorf("there is no such device: the driver has %d", count)
	case o.Quota < 0:
		return nil, fmt.Errorf("a quota of %d bytes is negative", o.Quota)
	}
	c, err := inspect(ordinal)
	if err != nil {
		return nil, err
	}
	d, err := c.open(o.Quota)
	if err != nil {
		return nil, err
	}
	d.proofs = &proofs{card: c}
	d.tuning = o.Tuning
	// What the versions do not show, such as a library that NVRTC lacks, is found now and not at the first kernel.
	if err := d.load(gen.Move(1)).wait(); err != nil {
		err = fmt.Errorf("no kernel can be loaded on the %s (%s): %w\nreinstall NVRTC, or name another in TENON_CUDA_NVRTC",
			c.description.Model, c.description.Features, err)
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// A card is a GPU, with what has been chosen for it.
type card struct {
	handle      cu.Device
	description backend.Description
	compiler    compiler
	options     gen.Options
	earlyStart  bool // Whether a kernel may start before the one ahead of it has ended.
}

// inspect finds a card, and a compiler and a target that suit it and its driver.
func inspect(ordinal int) (card, error) {
	driver, err := cu.Init()
	if err != nil {
		return card{}, err
	}
	handle, err := cu.DeviceAt(ordinal)
	if err != nil {
		return card{}, err
	}
	model, nameErr := handle.Name()
	memory, memoryErr := handle.Memory()
	capability, capabilityErr := handle.Capability()
	processors, processorsErr := handle.Attribute(cu.Multiprocessors)
	clock, clockErr := handle.Attribute(cu.ClockKilohertz)
	nvrtc, nvrtcErr := cu.LoadCompiler()
	if err := errors.Join(nameErr, memoryErr, capabilityErr, processorsErr, clockErr, nvrtcErr, checkNamedLibrary()); err != nil {
		return card{}, err
	}
	target, err := nvrtc.TargetFor(capability, driver)
	if err != nil {
		return card{}, err
	}
	features := fmt.Sprintf("sm_%d, CUDA %v, NVRTC %v", capability, driver, nvrtc.Version)
	if target != (cu.Target{Capability: capability}) {
		features += fmt.Sprintf(" for %v", target)
	}
	return card{
		handle:   handle,
		compiler: compiler{nvrtc.Version, target},
		// A kernel has only the instructions of its target, whatever the card has.
		options: gen.Options{Processors: processors, Capability: target.Capability, Library: libraryVersion},
		// It waits for the one ahead from sm_90 on, and graphs record that from CUDA 12.3 on.
		earlyStart: target.Capability >= 90 && !driver.Before(cu.Version{Major: 12, Minor: 3}),
		description: backend.Description{
			Name: fmt.Sprint(kind, ":", ordinal), Kind: kind, Model: model, Features: features,
			MemoryBytes: memory, ClockHz: 1000 * int64(clock), Cores: processors, Threads: 1, PointerSize: 8,
			Target: &gen.Target,
		},
	}, nil
}

// open returns a device that binds kernels without checking them.
func (c card) open(quota int64) (*device, error) {
	context, err := c.handle.Retain()
	if err != nil {
		return nil, err
	}
	d := &device{card: c, context: context, owned: map[io.Closer]struct{}{}}
	d.ledger = backend.NewLedger(allocator{context}, quota, false)
	d.pinned.context = context
	d.kernels.start(context, c.compiler)
	d.own, err = d.newStream()
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}
