//go:build !linux

package pages

func readOnlySegments() [][]byte { return nil }
