// Package env tells a pass what the module is being lowered for: the program's own device, the
// options, and which device each value is on.
//
// A pass learns about a device only by asking its [backend.Target], and never from its name.
package env
