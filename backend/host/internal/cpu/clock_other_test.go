//go:build !unix

package cpu

import (
	"time"
)

// threadTime makes do with the wall clock.
func threadTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
