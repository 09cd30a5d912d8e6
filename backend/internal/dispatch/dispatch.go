// Package dispatch holds the table in which a device looks up how it runs a kernel.
//
// The table has an entry for each pair of a family and a packing that the device runs. A family
// without weights has the packing [kernel.Unpacked]. The file that implements a family adds its
// entry with [AddFamily]. The file that implements a packing adds, with [Table.AddPacking], the
// entries of the three families whose code depends on the packing: [kernel.Pack], [kernel.MatMul]
// and [kernel.Conv]. The device's answers to the compiler come from the same table, so they cannot
// promise a kernel that the device lacks.
//
// Throughout, the type parameter B is what the device works on while it binds one kernel.
package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A Family says how a device runs the family F.
type Family[B any, F kernel.Family] struct {
	// Bind prepares one call.
	Bind func(b B, f F)
	// Scratch returns the bytes of working memory that a call needs. Nil means none.
	Scratch func(f F, operands []types.Shape, result types.Shape) types.Dim
	// Packings lists the packings that Bind reads, besides [kernel.Unpacked].
	Packings []kernel.Packing
}

// A Packing says how a device writes and reads weights in one arrangement.
type Packing[B any] struct {
	Name kernel.Packing
	// Pack, MatMul and Conv each prepare one call. The device refuses a family whose function is nil.
	Pack   func(b B, f kernel.Pack)
	MatMul func(b B, f kernel.MatMul)
	Conv   func(b B, f kernel.Conv)
	// Scratch returns the bytes of working memory that a MatMul or a Conv needs. Nil means none.
	Scratch func(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim
	// Wants reports whether the device would have a product's weights in this packing. Nil means never.
	Wants func(p backend.Product) bool
	// Priority decides among several packings that a product is wanted in.
	Priority Priority
}

// A Priority says why a device wants a packing. A later reason overrides an earlier one.
type Priority int

const (
	// ForAnyProduct marks a packing that suits products in general.
	ForAnyProduct Priority = iota
	// ForAlgorithm marks a packing that allows an algorithm with less arithmetic.
	ForAlgorithm
	// ForShape marks a packing that a kernel for special shapes reads.
	ForShape
	// ForDType marks the only packing in which some dtype is multiplied fast.
	ForDType
)

// A Table holds the families and the packings of one device. The zero Table is empty. Only init
// functions add to a table, so reading it needs no lock.
type Table[B any] struct {
	entries  map[key]entry[B]
	packings []Packing[B] // By falling priority, and then by name.
}

type key struct {
	family  reflect.Type
	packing kernel.Packing
}

type entry[B any] struct {
	bind    func(b B, f kernel.Family)
	scratch scratchFunc // It may be nil.
}

type scratchFunc = func(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim

// AddFamily adds the family F to t. It panics if t has F already, in one of the same packings.
func AddFamily[B any, F kernel.Family](t *Table[B], def Family[B, F]) {
	var scratch scratchFunc
	if def.Scratch != nil {
		scratch = func(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
			return def.Scratch(k.Family.(F), operands, result)
		}
	}
	add(t, kernel.Unpacked, def.Bind, scratch)
	for _, packing := range def.Packings {
		add(t, packing, def.Bind, scratch)
	}
}

// AddPacking adds a packing to t. It panics if t has the packing already.
func (t *Table[B]) AddPacking(def Packing[B]) {
	add(t, def.Name, def.Pack, nil)
	add(t, def.Name, def.MatMul, def.Scratch)
	add(t, def.Name, def.Conv, def.Scratch)
	t.packings = append(t.packings, def)
	slices.SortFunc(t.packings, func(a, b Packing[B]) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
	})
}

// add makes the entry for the family F in one packing, unless bind is nil.
func add[B any, F kernel.Family](t *Table[B], packing kernel.Packing, bind func(B, F), scratch scratchFunc) {
	if bind == nil {
		return
	}
	at := key{reflect.TypeFor[F](), packing}
	if _, taken := t.entries[at]; taken {
		panic(fmt.Sprintf("dispatch: %v with the packing %q is added twice", at.family, packing))
	}
	if t.entries == nil {
		t.entries = map[key]entry[B]{}
	}
	t.entries[at] = entry[B]{
		bind:    func(b B, f kernel.Family) { bind(b, f.(F)) },
		scratch: scratch,
	}
}

func (t *Table[B]) find(f kernel.Family, packing kernel.Packing) (entry[B], bool) {
	e, found := t.entries[key{reflect.TypeOf(f), packing}]
	return e, found
}

// Check is a [backend.Target.Check]. It accepts a kernel if t has its family in its packing.
func (t *Table[B]) Check(k *kernel.Kernel) error {
	traits := k.Family.Traits()
	if _, found := t.find(k.Family, traits.Packing); found {
		return nil
	}
	for at := range t.entries {
		if at.family == reflect.TypeOf(k.Family) {
			return fmt.Errorf("it does not read the packing %s: %w", traits.Packing, errors.ErrUnsupported)
		}
	}
	return fmt.Errorf("it has no kernel for the family %s: %w", traits.Name, errors.ErrUnsupported)
}

// Packing is a [backend.Target.Packing]. Of the packings that want p and that its family reads, it
// returns the one with the highest priority. If there is none, the weights stay unpacked.
func (t *Table[B]) Packing(p backend.Product) kernel.Packing {
	for _, def := range t.packings {
		_, reads := t.find(p.Family, def.Name)
		if reads && def.Wants != nil && def.Wants(p) {
			return def.Name
		}
	}
	return kernel.Unpacked
}

// Scratch returns the bytes of working memory that k needs. A kernel that t lacks needs none.
func (t *Table[B]) Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	e, _ := t.find(k.Family, k.Family.Traits().Packing)
	if e.scratch == nil {
		return types.Dim{}
	}
	return e.scratch(k, operands, result)
}

// Bind calls the function that prepares k, which must have passed [Table.Check].
func (t *Table[B]) Bind(b B, k *kernel.Kernel) {
	e, _ := t.find(k.Family, k.Family.Traits().Packing)
	e.bind(b, k.Family)
}
