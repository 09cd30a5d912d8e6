package tenon_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

var apart = tenon.WithPasses(slices.DeleteFunc(passes.Pipeline(), func(p passes.Pass) bool { return p.Name == "fuse-collectives" }))

func TestFusingLeavesItsInputsAlone(t *testing.T) {
	const source = `def @main(%x: Tensor[(2, 2), int32], %w: Tensor[(3), int32]) {
		let %y = %x * 10;
		let %shared = %x + 1;
		(collective.all_reduce(transpose(%x)), collective.all_reduce(%w), collective.all_reduce(%y), collective.all_reduce(%y),
		 collective.all_reduce(reshape(%shared, newshape=[4])), %shared, %w)
	}`
	require.Equal(t, 1, strings.Count(lowerFor(t, 2, source), "vm.collective"))
	for _, option := range []tenon.Option{tenon.WithPoison(), apart} {
		x, err := tensor.New([]int32{1, 2, 3, 4}, 2, 2)
		require.NoError(t, err)
		runners := newTeam(t, 2, source, option, tenon.WithWeights(tenon.Values{"w": tensor.Vector[int32](5, 6, 7)}))
		for range 2 {
			for _, got := range runners.run(t, func(int) tenon.Values { return tenon.Values{"x": x} }) {
				assert.Equal(t, [][]int32{{2, 6, 4, 8}, {10, 12, 14}, {20, 40, 60, 80}, {20, 40, 60, 80}, {4, 6, 8, 10}, {2, 3, 4, 5}, {5, 6, 7}}, got)
			}
		}
	}
}

// A simulation writes a random program on 2 by 2 matrices, and works out each value on every rank.
type simulation struct {
	*rand.Rand
	text   strings.Builder
	values [][simulatedRanks][4]int32
}

const simulatedRanks = 3

func (s *simulation) add(expr string, element func(rank, i int) int32) {
	var value [simulatedRanks][4]int32
	for rank := range value {
		for i := range value[rank] {
			value[rank][i] = element(rank, i)
		}
	}
	fmt.Fprintf(&s.text, "let %%v%d = %s;\n", len(s.values), expr)
	s.values = append(s.values, value)
}

func (s *simulation) operand() (string, [simulatedRanks][4]int32) {
	i := max(len(s.values)-1-s.IntN(5), 0)
	return fmt.Sprintf("%%v%d", i), s.values[i]
}

func (s *simulation) step() {
	x, a := s.operand()
	y, b := s.operand()
	sum := func(_, i int) int32 { return a[0][i] + a[1][i] + a[2][i] }
	switch axis := s.IntN(2); s.IntN(12) {
	case 0, 1:
		s.add(x+" * 3 - "+y, func(rank, i int) int32 { return a[rank][i]*3 - b[rank][i] })
	case 2:
		s.add(x+" + collective.rank()", func(rank, i int) int32 { return a[rank][i] + int32(rank) })
	case 3:
		s.add("transpose("+x+")", func(rank, i int) int32 { return a[rank][i%2*2+i/2] })
	case 4, 5:
		s.add("collective.all_reduce("+x+")", sum)
	case 6:
		s.add("collective.all_reduce(negative("+x+`), op="max")`, func(_, i int) int32 { return max(-a[0][i], -a[1][i], -a[2][i]) })
	case 7:
		s.add("collective.broadcast("+x+", root=1)", func(_, i int) int32 { return a[1][i] })
	case 8:
		s.add(fmt.Sprintf("collective.reduce_scatter(collective.all_gather(%s, axis=%d), axis=%[2]d)", x, axis), func(rank, i int) int32 { return 3 * a[rank][i] })
	case 9:
		s.add(fmt.Sprintf("sum(collective.all_reduce(stack((negative(%s), %s), axis=%d)), axis=[%[3]d])", x, y, axis), func(_, i int) int32 { return b[0][i] + b[1][i] + b[2][i] - sum(0, i) })
	case 10:
		s.add(fmt.Sprintf("sum(stack((collective.all_reduce(negative(%s)), %s), axis=%d), axis=[%[3]d])", x, y, axis), func(rank, i int) int32 { return b[rank][i] - sum(0, i) })
	case 11:
		s.add(fmt.Sprintf("if (%%yes) { collective.all_reduce(%s) } else { %s }", x, y), sum)
	}
}

func TestRandomCollectivePrograms(t *testing.T) {
	for seed := range uint64(60) {
		s := &simulation{Rand: rand.New(rand.NewPCG(seed, 1))}
		s.add("%x", func(rank, i int) int32 { return int32(7*rank + i*i) })
		for range 14 {
			s.step()
		}
		source := "def @main(%x: Tensor[(2, 2), int32], %yes: bool) {\n" + s.text.String() + "(%v14, %v12, %v9, %v5) }"
		results := newTeam(t, simulatedRanks, source, tenon.WithPoison()).run(t, func(rank int) tenon.Values {
			x, _ := tensor.New(s.values[0][rank][:], 2, 2)
			return tenon.Values{"x": x, "yes": tensor.FromScalar(tensor.Vector(true).At(0))}
		})
		for rank, got := range results {
			require.Equal(t, [][]int32{s.values[14][rank][:], s.values[12][rank][:], s.values[9][rank][:], s.values[5][rank][:]}, got, source)
		}
	}
}

// manyReductions is 100 all-reduces of 1 KiB, each of what its own kernel has computed. Their results
// are summed, so that every one is read.
func manyReductions() string {
	var text strings.Builder
	text.WriteString("def @main(%x: Tensor[(256), float32]) {\n  let %total = %x;\n")
	for i := range 100 {
		fmt.Fprintf(&text, "  let %%total = %%total + collective.all_reduce(%%x * %df);\n", i+2)
	}
	return text.String() + "  %total\n}"
}

// stepper returns a function that runs one step on every rank, and allocates nothing itself.
func stepper(t testing.TB, runners team) func() error {
	begin, ended, inputs := make([]chan struct{}, len(runners)), make(chan error), tenon.Values{"x": wave(t, 256)}
	for rank, r := range runners {
		begin[rank] = make(chan struct{})
		t.Cleanup(func() { close(begin[rank]) })
		go func() {
			outputs := tenon.Values{}
			for range begin[rank] {
				ended <- r.RunInto(t.Context(), inputs, outputs)
			}
		}()
	}
	return func() (err error) {
		for _, c := range begin {
			c <- struct{}{}
		}
		for range begin {
			err = errors.Join(err, <-ended)
		}
		return err
	}
}

func TestAFusedAllReduceCopiesNothing(t *testing.T) {
	text := lowerFor(t, 2, manyReductions())
	assert.Equal(t, 1, strings.Count(text, "vm.collective"))
	assert.Equal(t, 100, strings.Count(text, "multiply("))
	assert.NotRegexp(t, `Primitive=1\) \{\s+%\w+\s+\}`, text, "a kernel that only copies")
}

func TestAGroupsStepAllocatesNothing(t *testing.T) {
	step := stepper(t, newTeam(t, 3, manyReductions()))
	var err error
	assert.Zero(t, allocs.PerRun(100, func() { err = errors.Join(err, step()) }))
	require.NoError(t, err)
}

func BenchmarkManyAllReduces(b *testing.B) {
	for _, ranks := range []int{2, 4} {
		for i, name := range []string{"fused", "apart"} {
			b.Run(fmt.Sprint(ranks, " ranks ", name), func(b *testing.B) {
				step := stepper(b, newTeam(b, ranks, manyReductions(), []tenon.Option{apart}[:i]...))
				require.NoError(b, step())
				b.ReportAllocs()
				for b.Loop() {
					if err := step(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
