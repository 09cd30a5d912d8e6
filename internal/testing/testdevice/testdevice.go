// Package testdevice runs a test on each device that is at hand.
package testdevice

import (
	"os"
	"testing"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/cuda" // For TENON_TEST_DEVICE.
	_ "github.com/tenon/tenon/backend/host"
)

// Remote is the host, made to look like an accelerator with memory of its own.
const Remote = "remote"

func init() { backend.Register(Remote, backendtest.Wrapping("host", backendtest.Remote)) }

// Each runs f on the host, on [Remote], and on any device that TENON_TEST_DEVICE names.
func Each(t *testing.T, f func(t *testing.T, device string)) {
	t.Helper()
	for _, device := range []string{"host", Remote, os.Getenv("TENON_TEST_DEVICE")} {
		if device != "" {
			t.Run(device, func(t *testing.T) { f(t, device) })
		}
	}
}
