package lowering

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
)

// otherDevices lists those that m copies values to, apart from its own.
func otherDevices(m *ir.Module, config env.Env) (devices []string) {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if !ops.DeviceCopy.Is(v) {
				continue
			}
			_, destination := env.Constraints(v)
			if device := config.Relative(destination); device != "" && !slices.Contains(devices, device) {
				devices = append(devices, device)
			}
		}
	}
	return devices
}

// borrowDevice moves v, a binding of the function that runs at load, to the first of the other
// devices that can run it, if it is a kernel that the program's own device cannot. That is how
// weights get a packing which only their reader knows.
func (l *lowerer) borrowDevice(v *ir.Value, others []string) {
	if !match.IsKernelCall(v) || l.at[v] != "" {
		return
	}
	k := &match.DescribeCall(v).Kernel
	runs := func(device string) bool { return l.config.Target(device).Check(k) == nil }
	if i := slices.IndexFunc(others, runs); i >= 0 && !runs("") {
		l.at[v] = others[i]
	}
}
