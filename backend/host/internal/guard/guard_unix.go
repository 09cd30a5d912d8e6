//go:build unix

package guard

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func pages(tb testing.TB, size int) (inside []byte, freeze, release func()) {
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, (size/page+3)*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(tb, err)
	inside = all[page : len(all)-page]
	require.NoError(tb, unix.Mprotect(inside, unix.PROT_READ|unix.PROT_WRITE))
	return inside,
		func() { require.NoError(tb, unix.Mprotect(inside, unix.PROT_READ)) },
		func() { require.NoError(tb, unix.Munmap(all)) }
}
