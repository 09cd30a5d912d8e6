package tenon

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/passes"
)

// devices are those that a program has opened, by name.
type devices struct {
	config *config
	opened map[string]backend.Device
}

// open returns a device, where "" is the program's own.
func (d *devices) open(name string) (backend.Device, error) {
	name = cmp.Or(name, d.config.device)
	if device := d.opened[name]; device != nil {
		return device, nil
	}
	if d.config.threads < 0 {
		return nil, fmt.Errorf("the number of threads must not be negative, but is %d", d.config.threads)
	}
	device, err := backend.Open(name, backend.Options{Threads: d.config.threads})
	if err != nil {
		return nil, err
	}
	if d.opened == nil {
		d.opened = map[string]backend.Device{}
	}
	d.opened[name] = device
	return device, nil
}

// target says what the passes lower for.
func (d *devices) target() (passes.Config, error) {
	own, err := d.open("")
	if err != nil {
		return passes.Config{}, err
	}
	return passes.Config{Device: own.Describe().Name, Open: d.open, Ranks: d.config.ranks, Precision: d.config.precision, Passes: d.config.passes}, nil
}

func (d *devices) close() (err error) {
	for _, device := range d.opened {
		err = errors.Join(err, device.Close())
	}
	d.opened = nil
	return err
}
