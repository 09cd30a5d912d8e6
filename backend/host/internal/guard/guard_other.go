//go:build !unix

package guard

import "testing"

func pages(_ testing.TB, size int) (inside []byte, freeze, release func()) {
	return make([]byte, size), func() {}, func() {}
}
