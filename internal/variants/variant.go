package variants

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/vm"
)

// A Variant is one executable of a program. It counts its references, and is closed with the last.
type Variant struct {
	domain
	set     *Set
	module  *ir.Module // Lowered, once the variant has been loaded.
	program *vm.Program
	stored  *storedVariant // Nil unless it is from a compiled file, where its weights lie ready.

	// lender is the variant whose packed weights this one shares and holds a reference to, or nil.
	lender     *Variant
	weightsSum []byte // Identifies what it computes at load. Nil until it is asked for.

	// A tiled variant is its lender, planned again to fit the arena limit when the symbols of its
	// signature have these values.
	isTiled bool
	extents []int64

	refs    int // From the set, runs, machines and borrowers. The set's mutex guards it.
	retired atomic.Bool
}

// Program returns what the VM runs.
func (v *Variant) Program() *vm.Program { return v.program }

// Outputs returns the results of a run, in order. The caller must not change them.
func (v *Variant) Outputs() []Port { return v.signature.outputs }

// Draws reports whether v draws random numbers, and so takes [ir.RandomState] after its inputs.
func (v *Variant) Draws() bool { return v.signature.draws }

// LeastBytes returns the arena that a run is certain to need, given the inputs that v was selected for.
func (v *Variant) LeastBytes(in *Inputs) int64 { return v.program.LeastBytes(v.symbolsOf(in)) }

// symbolsOf returns the values that some inputs give to the symbols of v, in a map that the inputs keep.
func (v *Variant) symbolsOf(in *Inputs) map[string]int64 {
	if in.symbols == nil {
		in.symbols = map[string]int64{}
	}
	clear(in.symbols)
	v.signature.measure(in.args, in.symbols)
	return in.symbols
}

// Retired reports whether the set has evicted v.
func (v *Variant) Retired() bool { return v.retired.Load() }

// Retain adds a reference. The caller must have one already.
func (v *Variant) Retain() {
	v.set.mu.Lock()
	defer v.set.mu.Unlock()
	v.refs++
}

// Release gives up a reference.
func (v *Variant) Release() error {
	s := v.set
	s.mu.Lock()
	v.refs--
	wasLast := v.refs == 0
	if wasLast {
		s.retired = slices.DeleteFunc(s.retired, func(other *Variant) bool { return other == v })
	}
	s.mu.Unlock()
	if !wasLast {
		return nil
	}
	err := v.program.Close()
	if v.lender != nil {
		err = errors.Join(err, v.lender.Release())
	}
	return err
}
