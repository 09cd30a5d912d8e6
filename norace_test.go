//go:build !race

package tenon_test

const longLoop = 1_000_000
