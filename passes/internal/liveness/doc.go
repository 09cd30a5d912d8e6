// Package liveness finds when each tensor of a lowered function is in use, and which kernels may be
// reordered.
//
// The steps of a function are its bindings that touch elements, numbered in order. A tensor's
// [Interval] runs from the first step that uses it to the last, through any view. A [Segment] is a run
// of kernels with nothing between them that depends on their order.
package liveness
