// Package vm runs a lowered [ir.Module] on any device.
//
// [Load] compiles the module to register bytecode, puts it on its devices and packs its weights. That
// gives a [Program], which never changes and may be shared. [Program.Run] runs it once. To run it many
// times without allocating, make a [Machine], which runs one call at a time on streams of its own, in
// the device memory of a [Workspace]. The bytecode is private: [Disassemble] shows it to people, and
// it may change in any release.
//
// The module must have been lowered and verified, which package passes does. Package tenon does all
// of this in one call, and adds inputs by name, limits on memory and compiled files.
//
// # Regions
//
// Instructions hold no sizes, so that one program serves every shape. A symbol is a dimension that has
// a name, such as the batch size. A function is cut into regions, within which no symbol gets a new
// value, and each region begins with a bind instruction. That looks up the symbols' values in a small
// cache. On a miss it works out everything that depends on them, and keeps the result as a binding: it
// makes the region's checks, evaluates its sizes, offsets and layouts, and has the device choose its
// kernels. So a bad shape is refused before any of the region runs, and a run at shapes that have been
// seen before allocates nothing on the Go heap.
//
// # State
//
// A [State] holds the tensors that a program carries from run to run. A run is a transaction on it: see
// step.go. Its lengths differ at every step, so a binding may advance to new ones in place: see advance.go.
// An accelerator may take a whole step as one batch: see batch.go.
//
// # Memory
//
// A register holds a storage, a tensor or an object. A storage is a block of a device's memory, a
// tensor is a layout within a storage, and an object is a tuple, a constructed value, a closure or a
// reference. Storages and objects count their references, and a storage's bytes go back to the
// workspace with its last one. A program without branches or calls takes one storage, its arena. A loop
// takes the same bytes at every step, and a callee takes what its caller has not.
//
// # Weights
//
// A function with the attribute [ir.AttrOnce] computes weights, as by packing them. Load runs it, and
// every later call of it gives that result.
//
// # Files
//
// The compiler is in compile.go, compileop.go and loop.go, and its output is defined in bytecode.go.
// The interpreter's loop is in interpret.go. Binding is in bind.go, and boundary.go moves values
// between the caller and the program.
package vm
