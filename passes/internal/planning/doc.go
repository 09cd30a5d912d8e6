// Package planning decides where and when each tensor of a lowered module lives, and reports the
// result. docs/memory.md describes the method.
//
// The pass schedule orders independent kernels for the lowest peak. Then plan-memory gives each tensor
// a slot, which is a run of bytes that tensors use one after another, and packs the slots into an
// arena. Last, insert-kills ends each local after its last use. Sizes are symbolic, so each choice is
// made at a few samples of the dimensions, in a form that is safe at all of them.
package planning
