// Package dialect reads and writes the memory dialect for the passes that follow fusion.
//
// The root of a tensor is the one beneath all its memory.view operators. Two tensors can share bytes
// only if their roots do.
package dialect
