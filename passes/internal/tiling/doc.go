// Package tiling makes a lowered @main fit an arena limit, by running the kernels around its peaks in
// slices.
//
// It undoes the memory plan at the given dimensions, and describes the function to package search,
// which works on plain numbers and chooses the loops. It then writes those loops into the function,
// and plans it again.
package tiling
