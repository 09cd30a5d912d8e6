package cu

import (
	"fmt"
	"slices"
)

// oldestCapability is that of the oldest cards that the kernels are written for.
const oldestCapability = 75

// A Target is what NVRTC is asked to produce.
type Target struct {
	Capability int // Such as 90.
	// PTX asks for the virtual instruction set, which the driver translates as it loads a module, and not for
	// machine code.
	PTX bool
}

// String returns the target as NVRTC names it.
func (t Target) String() string {
	if t.PTX {
		return fmt.Sprint("compute_", t.Capability)
	}
	return fmt.Sprint("sm_", t.Capability)
}

// TargetFor chooses what to compile for a card of the given compute capability, under a driver. The rules are NVIDIA's:
//
//   - Machine code runs on cards of its own major capability, and of its own or a later minor one. It loads under
//     any driver of its compiler's major version, or of a later one.
//   - PTX runs on any later card, but loads only under a driver that is no older than its compiler.
func (c Compiler) TargetFor(card int, driver Version) (Target, error) {
	at, exact := slices.BinarySearch(c.Knows, card)
	if !exact {
		at-- // The latest that comes before the card.
	}
	switch {
	case card < oldestCapability:
		return Target{}, fmt.Errorf("the card's compute capability is %s, and %s or later is needed", dotted(card), dotted(oldestCapability))
	case c.Version.Major > driver.Major:
		return Target{}, fmt.Errorf("the driver supports CUDA %v, and cannot load what NVRTC %v compiles: update the driver, or %s",
			driver, c.Version, installAdvice(driver))
	case at < 0:
		return Target{}, fmt.Errorf("NVRTC %v no longer knows cards of compute capability %s: install an older one", c.Version, dotted(card))
	case c.Knows[at]/10 == card/10:
		return Target{Capability: c.Knows[at]}, nil
	case driver.Before(c.Version):
		return Target{}, fmt.Errorf("NVRTC %v does not know cards of compute capability %s, and its PTX is too new for a driver of CUDA %v: "+
			"update the driver, or %s", c.Version, dotted(card), driver, installAdvice(driver))
	}
	return Target{Capability: c.Knows[at], PTX: true}, nil
}

func dotted(capability int) string { return fmt.Sprintf("%d.%d", capability/10, capability%10) }

func installAdvice(driver Version) string {
	return fmt.Sprintf("install NVRTC %v, as `conda install -c conda-forge cuda-nvrtc=%[1]v` does", driver)
}
