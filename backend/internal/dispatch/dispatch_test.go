package dispatch

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// note returns a function that binds a kernel by writing down the given name.
func note[F kernel.Family](name string) func(*string, F) {
	return func(bound *string, _ F) { *bound = name }
}

func testTable() *Table[*string] {
	var t Table[*string]
	AddFamily(&t, Family[*string, kernel.Sort]{
		Bind:    note[kernel.Sort]("sort"),
		Scratch: func(_ kernel.Sort, _ []types.Shape, result types.Shape) types.Dim { return result.Len() },
	})
	t.AddPacking(Packing[*string]{
		Name: kernel.Panels, MatMul: note[kernel.MatMul]("panel matmul"), Conv: note[kernel.Conv]("panel conv"),
		Wants: func(p backend.Product) bool { return !p.Repeated },
	})
	t.AddPacking(Packing[*string]{
		Name: kernel.Winograd, Pack: note[kernel.Pack]("transform"), Conv: note[kernel.Conv]("winograd"),
		Scratch:  func(*kernel.Kernel, []types.Shape, types.Shape) types.Dim { return types.Int(100) },
		Wants:    func(p backend.Product) bool { return p.Constant },
		Priority: ForAlgorithm,
	})
	return &t
}

func TestAKernelFindsItsEntry(t *testing.T) {
	table := testTable()
	for _, c := range []struct {
		family  kernel.Family
		bound   string
		scratch int
	}{
		{kernel.Sort{}, "sort", 6},
		{kernel.MatMul{Packing: kernel.Panels}, "panel matmul", 0},
		{kernel.Conv{Packing: kernel.Panels}, "panel conv", 0},
		{kernel.Conv{Packing: kernel.Winograd}, "winograd", 100},
		{kernel.Pack{Packing: kernel.Winograd}, "transform", 0},
	} {
		k := &kernel.Kernel{Family: c.family}
		require.NoError(t, table.Check(k))
		var bound string
		table.Bind(&bound, k)
		assert.Equal(t, c.bound, bound)
		assert.Equal(t, types.Int(c.scratch), table.Scratch(k, nil, types.Ints(2, 3)), c.bound)
	}
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	for want, family := range map[string]kernel.Family{
		"no kernel for the family scan":            kernel.Scan{},
		"does not read the packing panel16x4.v1":   kernel.MatMul{Packing: kernel.Quads},
		"does not read the packing winograd4x3.v1": kernel.MatMul{Packing: kernel.Winograd},
	} {
		err := testTable().Check(&kernel.Kernel{Family: family})
		require.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheHighestPriorityThatTheFamilyReadsWins(t *testing.T) {
	table := testTable()
	assert.Equal(t, kernel.Winograd, table.Packing(backend.Product{Family: kernel.Conv{}, Constant: true}))
	assert.Equal(t, kernel.Panels, table.Packing(backend.Product{Family: kernel.Conv{}}))
	assert.Equal(t, kernel.Panels, table.Packing(backend.Product{Family: kernel.MatMul{}, Constant: true}))
	assert.Equal(t, kernel.Unpacked, table.Packing(backend.Product{Family: kernel.MatMul{}, Repeated: true}))
}

func TestAnEntryCannotBeReplaced(t *testing.T) {
	assert.Panics(t, func() { AddFamily(testTable(), Family[*string, kernel.Sort]{Bind: note[kernel.Sort]("again")}) })
}
