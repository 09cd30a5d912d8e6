//go:build !linux && !race

package simd

// The level amx has passed its tests only on Linux.

func systemHasAMX() bool { return false }

func permitAMX() bool { return false }
