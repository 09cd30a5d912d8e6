package backend

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Driver finds and opens the devices of one kind.
type Driver interface {
	// Count returns the number of devices, or an error that says what is missing.
	Count() (int, error)
	Open(ordinal int, o Options) (Device, error)
}

// Options configure a device. The zero value is the default.
type Options struct {
	Threads int   // The host threads that one kernel may use. The default is GOMAXPROCS.
	Quota   int64 // The most bytes allocated at once. The default is no limit.
	// Tuning, unless it is nil, holds choices for the device to follow. The host has none to make.
	Tuning *Tuning
}

var (
	driversMu sync.RWMutex
	drivers   = map[string]Driver{}
)

// Register makes a kind of device available to [Open]. It panics if the kind is taken.
func Register(kind string, d Driver) {
	driversMu.Lock()
	defer driversMu.Unlock()
	if drivers[kind] != nil {
		panic("backend: " + kind + " is registered twice")
	}
	drivers[kind] = d
}

// Drivers returns the registered drivers by kind.
func Drivers() map[string]Driver {
	driversMu.RLock()
	defer driversMu.RUnlock()
	return maps.Clone(drivers)
}

// Open opens a device named by its kind and, optionally, its ordinal: "host", "cuda:1".
func Open(name string, o Options) (Device, error) {
	kind, number, numbered := strings.Cut(name, ":")
	ordinal, err := strconv.Atoi(number)
	if numbered && (err != nil || ordinal < 0) {
		return nil, fmt.Errorf("device %q: want a number after the colon", name)
	}
	all := Drivers()
	driver := all[kind]
	if driver == nil {
		return nil, fmt.Errorf("unknown device %q: the back ends in this program are %s",
			name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	device, err := driver.Open(ordinal, o)
	if err != nil {
		return nil, fmt.Errorf("device %s: %w", name, err)
	}
	return device, nil
}
