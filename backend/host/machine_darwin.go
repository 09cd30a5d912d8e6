package host

import "golang.org/x/sys/unix"

func inspectMachine() machine {
	model, _ := unix.Sysctl("machdep.cpu.brand_string")
	memory, _ := unix.SysctlUint64("hw.memsize")
	clock, _ := unix.SysctlUint64("hw.cpufrequency") // Apple's own processors have no such entry.
	return machine{model: model, memoryBytes: int64(memory), clockHz: int64(clock)}
}

func adviseHugePages([]byte) {}
