//go:build !linux && !darwin && !windows && !wasm

package host

func inspectMachine() machine { return machine{} }

func adviseHugePages([]byte) {}
