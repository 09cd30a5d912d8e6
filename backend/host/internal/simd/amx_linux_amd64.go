//go:build !race

package simd

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The requests of arch_prctl, and the number of the tile registers among the parts of a thread's state.
const (
	archGetXCompSupp = 0x1021
	archReqXCompPerm = 0x1023
	xFeatureTileData = 18
)

// systemHasAMX reports whether the system can save the tile registers, as Linux can from 5.16.
func systemHasAMX() bool {
	var features uint64
	_, _, errno := unix.Syscall(unix.SYS_ARCH_PRCTL, archGetXCompSupp, uintptr(unsafe.Pointer(&features)), 0)
	return errno == 0 && features&(1<<xFeatureTileData) != 0
}

// permitAMX asks for leave to use the tile registers, for all the threads of the process.
//
// They add 8 KiB to the frame of a signal. Go's signal stacks have 32 KiB, which is enough. If foreign
// code has given a thread a stack that is too small, Linux refuses, and once it has agreed it refuses
// such stacks instead. So this is asked only when a product that needs it is bound.
var permitAMX = sync.OnceValue(func() bool {
	_, _, errno := unix.Syscall(unix.SYS_ARCH_PRCTL, archReqXCompPerm, xFeatureTileData, 0)
	return errno == 0
})
