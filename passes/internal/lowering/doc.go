// Package lowering makes memory explicit: it turns values into tensors of the memory dialect, and
// calls of kernels into vm.invoke.
//
// It works in destination-passing style. The location of a value is a buffer and a layout within it. A
// backward sweep first gives a destination, which is a location chosen in advance, to each value that
// its reader needs somewhere in particular. So in
//
//	let %a = exp(%x);
//	tensor.concat((%a, %y), axis=0)
//
// the kernel for %a writes straight into the first rows of the result, and only %y is copied. A
// forward sweep then writes the allocations, views and invocations. Every buffer has a storage of its
// own, until package planning packs them.
//
// A local function that is a loop becomes a `for` in its caller: see [tailLoop].
//
// That is the pass manifest-alloc. The pass lower-scoped then turns the slices of concatenations into
// plain views, and [IsLowered] recognises a module that needs no pass at all.
package lowering
