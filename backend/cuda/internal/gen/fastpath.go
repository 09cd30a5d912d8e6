package gen

import "slices"

// A FastPath names a way to compute a kernel for which there is also a plain way, one that every
// GPU runs. The names are shown to users and are stored in caches.
//
// A plan lists the fast paths that it took in [Plan.FastPaths], which is empty for a plain kernel.
// To get the plan that does without one, add it to [Options.Disabled] and plan again: the new plan
// may take another fast path. Every plan for a call fits the same scratch.
//
// Whether a fast path is taken depends on the size of the call. So to try one on a call that is small
// enough for the reference, name it in [Options.Forced]. It still needs operands that it can read:
// extents that are multiples of 16, in dense layouts, suit them all.
type FastPath string

// The fast paths.
const (
	// MMAProduct multiplies matrices on tensor cores, in a kernel of our own.
	MMAProduct FastPath = "mma-product"
	// MMAConv is like MMAProduct, for a convolution.
	MMAConv FastPath = "mma-conv"
	// MMAAttention computes both products of attention on tensor cores.
	MMAAttention FastPath = "mma-attention"
	// LibraryProduct hands a large matrix product to cuBLASLt.
	LibraryProduct FastPath = "cublaslt"
)

// allows reports whether a fast path that can compute the call is to be taken, given whether it is
// expected to be faster than the ways that remain.
func (p *planner) allows(path FastPath, faster bool) bool {
	if slices.Contains(p.Disabled, path) {
		return false
	}
	if p.Forced != "" {
		return p.Forced == path
	}
	return faster
}

// take is like [planner.allows], and notes in the plan that the path is taken.
func (p *planner) take(path FastPath, faster bool) bool {
	if !p.allows(path, faster) {
		return false
	}
	p.plan.FastPaths = append(p.plan.FastPaths, path)
	return true
}
