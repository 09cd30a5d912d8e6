package host

import (
	"bufio"
	"os"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

func inspectMachine() machine {
	processor := firstProcessor()
	m := machine{model: processor["model name"]}
	m.clockHz = 1000 * numberIn("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq")
	if m.clockHz == 0 {
		megahertz, _ := strconv.ParseFloat(processor["cpu MHz"], 64)
		m.clockHz = int64(megahertz * 1e6)
	}
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		m.memoryBytes = usableMemory(int64(info.Totalram)*int64(info.Unit), memlimit.FromCgroup)
	}
	return m
}

// usableMemory returns the machine's physical bytes, or the limit of the process's control group if
// that is less. The provider fails if the group has no limit, or if there is no group.
func usableMemory(physical int64, groupLimit memlimit.Provider) int64 {
	limit, err := groupLimit()
	if err != nil || limit == 0 {
		return physical
	}
	return int64(min(limit, uint64(physical)))
}

// firstProcessor reads only one entry, since the kernel is slow to produce them all.
func firstProcessor() map[string]string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return nil
	}
	defer file.Close()
	fields := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), ":")
		fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return fields
}

// numberIn returns the number that a file holds, or else 0.
func numberIn(path string) int64 {
	text, _ := os.ReadFile(path)
	n, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n
}

// adviseHugePages asks for fewer page faults and TLB misses. The kernel is free to refuse.
func adviseHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
