//go:build !linux && !darwin && !windows

package host

func inspectMachine() machine { return machine{} }

func adviseHugePages([]byte) {}
