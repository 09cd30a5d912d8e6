//go:build unix

package pages

import "golang.org/x/sys/unix"

func evict(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
