//go:build !unix && !windows

package pages

func evict([]byte) {}
