package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/assert"
)

func TestMemoryIsTheLesserOfTheMachinesAndTheGroups(t *testing.T) {
	const physical = int64(8 << 30)
	assert.Equal(t, int64(1<<30), usableMemory(physical, memlimit.Limit(1<<30)))
	assert.Equal(t, physical, usableMemory(physical, memlimit.Limit(1<<63)))
	for _, absent := range []error{memlimit.ErrNoLimit, memlimit.ErrNoCgroup} {
		assert.Equal(t, physical, usableMemory(physical, func() (uint64, error) { return 0, absent }))
	}
}

// The test reads the limits where systems usually mount them, in either version of control groups.
func TestMemoryIsWithinTheLimitOfEveryEnclosingGroup(t *testing.T) {
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	var limits []int64
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		controller, group := fields[1], fields[2]
		file := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for ; file != "" && group != "/"; group = filepath.Dir(group) {
			if limit := numberIn(filepath.Join("/sys/fs/cgroup", controller, group, file)); limit > 0 {
				limits = append(limits, limit)
			}
		}
	}
	if len(limits) == 0 {
		t.Skip("this process is in no nested group that has a limit")
	}
	for _, limit := range limits {
		assert.LessOrEqual(t, inspectMachine().memoryBytes, limit)
	}
}
