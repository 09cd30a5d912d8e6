package host

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _     uint32
	totalPhysical uint64
	_             [6]uint64
}

func inspectMachine() machine {
	var m machine
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok != 0 {
		m.memoryBytes = int64(status.totalPhysical)
	}
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE)
	if err != nil {
		return m
	}
	defer key.Close()
	model, _, _ := key.GetStringValue("ProcessorNameString")
	megahertz, _, _ := key.GetIntegerValue("~MHz")
	m.model = strings.TrimSpace(model)
	m.clockHz = int64(megahertz) * 1e6
	return m
}

func adviseHugePages([]byte) {}
