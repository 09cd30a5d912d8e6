package variants

import (
	"cmp"
	"errors"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes"
)

// devices are those that a program has opened, by name.
type devices struct {
	config *Config
	opened map[string]backend.Device
	tuning *backend.Tuning
}

// open returns a device, where "" is the program's own.
func (d *devices) open(name string) (backend.Device, error) {
	name = cmp.Or(name, d.config.Device)
	if device := d.opened[name]; device != nil {
		return device, nil
	}
	device, err := backend.Open(name, backend.Options{Threads: d.config.Threads, Tuning: d.sharedTuning()})
	if err != nil {
		return nil, err
	}
	if d.opened == nil {
		d.opened = map[string]backend.Device{}
	}
	d.opened[name] = device
	return device, nil
}

// sharedTuning returns the tuning that the devices share, or nil if they have nothing to follow or to measure.
func (d *devices) sharedTuning() *backend.Tuning {
	if d.tuning == nil && (d.config.Tune || len(d.config.tuned) > 0) {
		d.tuning = &backend.Tuning{Measure: d.config.Tune}
		for problem, choice := range d.config.tuned {
			d.tuning.Keep(problem, choice)
		}
	}
	return d.tuning
}

// tuned returns the choices that have been loaded or measured.
func (d *devices) tuned() map[string]string {
	if tuning := d.sharedTuning(); tuning != nil {
		return tuning.Choices()
	}
	return nil
}

// target says what the passes lower for.
func (d *devices) target() (passes.Config, error) {
	own, err := d.open("")
	if err != nil {
		return passes.Config{}, err
	}
	return passes.Config{
		Device: own.Describe().Name, Open: d.open, Ranks: d.config.Ranks,
		Precision: d.config.Precision.DType, WeightBits: d.config.Precision.WeightBits,
		Passes: d.config.Passes, Verify: d.config.Poison,
	}, nil
}

// familiesOf returns a function that reports whether a device runs a kernel family.
func familiesOf(device backend.Device) func(kernel.Family) bool {
	check := backend.TargetOf(device.Describe()).Check
	return func(f kernel.Family) bool { return check(&kernel.Kernel{Family: f}) == nil }
}

func (d *devices) close() (err error) {
	for _, device := range d.opened {
		err = errors.Join(err, device.Close())
	}
	d.opened = nil
	return err
}
