package pages

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Unlocking pages that are not locked takes them out of the working set, and reports an error.
func evict(b []byte) { _ = windows.VirtualUnlock(uintptr(unsafe.Pointer(&b[0])), uintptr(len(b))) }
