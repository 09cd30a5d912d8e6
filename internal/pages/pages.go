// Package pages tells the system which parts of a mapped file are not needed in memory.
package pages

// Evict drops the pages of b, which is part of a read-only mapping of a file and begins on a page,
// from the process's resident memory. They can still be read. It is only advice.
func Evict(b []byte) {
	if len(b) > 0 {
		evict(b)
	}
}
