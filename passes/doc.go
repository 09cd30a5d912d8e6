// Package passes lowers a module, step by step, to the form that the VM runs.
//
// A pass changes a typed module in place. Every pass leaves a module that prints as text and parses
// back, so any stage can be read, edited and run. [Pipeline] lists the passes, and [Compile] applies
// them all. docs/architecture.md says what each one does.
//
// This package holds only the table and its driver. The passes are in internal, by stage:
//
//	infer      types and symbolic shapes
//	rebuild    decompose, inline
//	simplify   simplify, fold
//	graph      fuse-collectives, place, norms, attention, trim, lookup, layout, commute
//	weights    integers, precision, pack, hoist
//	fusion     fuse
//	lowering   manifest-alloc, lower-scoped
//	planning   schedule, plan-memory, insert-kills
//	tiling     tile
//	verify     the proof that memory and devices are used safely
//
// The other packages there serve several stages:
//
//	env        what the module is being lowered for
//	match      questions about values
//	strided    layouts in memory
//	dialect    reading and writing the memory dialect
//	liveness   when each tensor is in use
//	order      the search that schedule uses
package passes
