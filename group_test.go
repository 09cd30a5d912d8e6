package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// A team is a program on every rank of a group.
type team []*tenon.Runner

func newTeam(t testing.TB, ranks int, source string, options ...tenon.Option) team {
	group, err := collective.NewGroup(ranks, collective.Options{})
	require.NoError(t, err)
	var runners team
	for _, e := range group {
		t.Cleanup(func() { assert.NoError(t, e.Close()) })
		runners = append(runners, newRunner(t, load(t, source, append(options, tenon.WithThreads(1), tenon.WithGroup(e))...)))
	}
	return runners
}

func (runners team) each(f func(rank int, r *tenon.Runner) error) []error {
	errs := make([]error, len(runners))
	var wg sync.WaitGroup
	for rank, r := range runners {
		wg.Go(func() { errs[rank] = f(rank, r) })
	}
	wg.Wait()
	return errs
}

// run returns the elements of each rank's results, which are all int32.
func (runners team) run(t testing.TB, inputs func(rank int) tenon.Values) [][][]int32 {
	results := make([][][]int32, len(runners))
	require.NoError(t, errors.Join(runners.each(func(rank int, r *tenon.Runner) error {
		outputs, err := r.Run(t.Context(), inputs(rank))
		for i := 0; err == nil && i < len(outputs); i++ {
			var data []int32
			data, err = tensor.Data[int32](outputs[fmt.Sprint("output", i)])
			results[rank] = append(results[rank], append([]int32{}, data...))
		}
		return err
	})...))
	return results
}

func tabulate(n int, f func(i int) int) []int32 {
	data := make([]int32, n)
	for i := range data {
		data[i] = int32(f(i))
	}
	return data
}

func TestCollectivesMatchASequentialReference(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), int32]) {
		let %pair = stack((%x, negative(%x)), axis=0);
		let %wide = collective.all_gather(%pair, axis=1);
		let %both = collective.all_reduce((%x + 1, %x), op="max");
		(collective.all_reduce(%x), collective.all_reduce(%x * 2, op="mean"), %both.0, %both.1, collective.broadcast(%x * %x), %wide,
		 collective.reduce_scatter(%wide * (collective.rank() + 1), axis=-1, op="min"), collective.size())
	}`
	testdevice.Each(t, func(t *testing.T, device string) {
		for ranks := 1; ranks <= 8; ranks++ {
			runners := newTeam(t, ranks, source, tenon.WithDevice(device), tenon.WithPoison())
			for _, n := range []int{0, 1, ranks - 1, 17*ranks + 1} {
				x := func(rank, i int) int { return 100*rank + i }
				total := func(i int) int { return 50*ranks*(ranks-1) + ranks*i }
				results := runners.run(t, func(rank int) tenon.Values {
					return tenon.Values{"x": tensor.Vector(tabulate(n, func(i int) int { return x(rank, i) })...)}
				})
				for rank, got := range results {
					require.Equal(t, [][]int32{
						tabulate(n, total),
						tabulate(n, func(i int) int { return 2 * total(i) / ranks }),
						tabulate(n, func(i int) int { return x(ranks-1, i) + 1 }),
						tabulate(n, func(i int) int { return x(ranks-1, i) }),
						tabulate(n, func(i int) int { return i * i }),
						tabulate(2*ranks*n, func(i int) int { return x(i/n%ranks, i%n) * (1 - i/(ranks*n)*2) }),
						tabulate(2*n, func(i int) int { return x(rank, i%n) * []int{1, -ranks}[i/n] }),
						{int32(ranks)},
					}, got, "rank %d of %d, at length %d", rank, ranks, n)
				}
			}
		}
	})
}

func TestCollectivesInLoopsAndClosures(t *testing.T) {
	const source = `
	def @count(%x: int32, %steps: int32) -> int32 {
		if (%x > 1000) { %steps } else { @count(collective.all_reduce(%x + 1) + collective.all_reduce(%x), %steps + 1) }
	}
	def @main() {
		let %a = collective.all_reduce(collective.rank() + 1);
		let %b = collective.all_reduce(collective.rank() * 2);
		let %f = ref(fn (%y: int32) { collective.all_reduce(%y + %a) });
		(@count(collective.broadcast(collective.rank(), root=2), 0), ref_read(%f)(%b), %a)
	}`
	for _, got := range newTeam(t, 3, source, tenon.WithPoison()).run(t, func(int) tenon.Values { return nil }) {
		assert.Equal(t, [][]int32{{4}, {36}, {6}}, got) // 2, 15, 93, 561, 3369.
	}
}

func TestAFailedRunGivesEveryRankTheCause(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), int32], %y: Tensor[(m), int32]) { collective.all_reduce((%x, %y)) }`
	inputs := func(n, m int) tenon.Values {
		return tenon.Values{"x": tensor.Vector(make([]int32, n)...), "y": tensor.Vector(make([]int32, m)...)}
	}
	for want, fault := range map[string]func(ctx context.Context, r *tenon.Runner) error{
		`input "y" is missing`: func(ctx context.Context, r *tenon.Runner) error {
			return r.RunInto(ctx, tenon.Values{"x": inputs(3, 5)["x"]}, tenon.Values{})
		},
		"context canceled": func(ctx context.Context, r *tenon.Runner) error {
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			return r.RunInto(ctx, inputs(3, 5), tenon.Values{})
		},
		// Both backings have the same length.
		"on int32[3], as fused tensor 1 of 2, but rank 1 runs all_reduce(sum) on int32[5]": func(ctx context.Context, r *tenon.Runner) error {
			return r.RunInto(ctx, inputs(5, 3), tenon.Values{})
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			for _, err := range newTeam(t, 3, source).each(func(rank int, r *tenon.Runner) error {
				if rank == 1 {
					time.Sleep(time.Second)
					return fault(t.Context(), r)
				}
				return r.RunInto(t.Context(), inputs(3, 5), tenon.Values{})
			}) {
				require.ErrorContains(t, err, want)
			}
			assert.Equal(t, time.Second, time.Since(began))
			newTeam(t, 3, source).run(t, func(int) tenon.Values { return inputs(3, 5) })
		})
	}
}

func TestARankThatSkipsACollectiveIsFoundOut(t *testing.T) {
	const source = `def @main(%x: int32) { if (collective.rank() < %x) { collective.all_reduce(%x) } else { %x } }`
	for _, err := range newTeam(t, 2, source).each(func(_ int, r *tenon.Runner) error {
		return errors.Join(r.RunInto(t.Context(), tenon.Values{"x": scalar(1)}, tenon.Values{}), r.RunInto(t.Context(), tenon.Values{"x": scalar(2)}, tenon.Values{}))
	}) {
		require.ErrorIs(t, err, collective.ErrMismatch)
		assert.ErrorContains(t, err, "rank 0 is in step 1, but rank 1 is in step 2")
	}
}

func TestBadCollectivesAreRefused(t *testing.T) {
	for body, want := range map[string]string{
		`collective.all_reduce(%x, op="argmax")`:   `op must be one of`,
		`collective.all_reduce(%x == %x)`:          "cannot reduce bool",
		`collective.all_reduce((%x, 1f))`:          "one dtype",
		`collective.all_reduce(())`:                "want a tensor",
		`collective.all_reduce((%x, (%x,)))`:       "want a tensor",
		`collective.all_gather(1)`:                 "rank 1 or more",
		`collective.all_gather(%x, axis=1)`:        "axis 1 is out of range",
		`collective.reduce_scatter(%x)`:            "cannot be shared equally among 4 ranks",
		`collective.broadcast(%x, root=4)`:         "the root is rank 4, but the group has 4",
		`collective.rank(ranks=2)`:                 "is for a group of 2 ranks, but this group has 4",
		`vm.collective(%x, %x, kind="gossip")`:     `no collective "gossip"`,
		`vm.collective(%x, %x, kind="all_gather")`: "the result is",
		`vm.collective(%x, %x, kind="broadcast")`:  "read-only",
		`vm.rank(%x)`: "an int32 scalar",
	} {
		_, err := tenon.LoadBytes("bad.relay", []byte("def @main(%x: Tensor[(6), int32]) { "+body+" }"), tenon.WithRanks(4))
		assert.ErrorContains(t, err, want, body)
	}
}

func lowerFor(t testing.TB, ranks int, source string) string {
	m, err := parser.Parse("test.relay", []byte(source))
	require.NoError(t, err)
	require.NoError(t, passes.Run(m, passes.Config{Ranks: ranks}, passes.Lower))
	return m.String()
}

func TestLoweredTextServesEveryRankOfItsGroup(t *testing.T) {
	text := lowerFor(t, 2, `def @main() { (collective.all_reduce(collective.rank() + 3), collective.all_reduce(collective.size())) }`)
	assert.Equal(t, text, lowerFor(t, 0, text))
	for _, got := range newTeam(t, 2, text).run(t, func(int) tenon.Values { return nil }) {
		assert.Equal(t, [][]int32{{7}, {4}}, got)
	}
	_, err := load(t, text).Run(t.Context(), nil)
	assert.ErrorContains(t, err, "the program is for a group of 2 ranks, but this run has 1")
}

func TestTemporariesAreInThePlan(t *testing.T) {
	program := load(t, `def @main(%x: Tensor[(n), float32]) { collective.all_reduce(exp(%x)) }`, tenon.WithRanks(4))
	for n, want := range map[int]int64{0: 0, 1000: 1024, 1 << 28: 1 << 20} {
		need, err := program.Memory(tenon.Dims{"n": n})
		require.NoError(t, err)
		assert.Equal(t, want, need.ArenaBytes, "one chunk, since it is reduced in the caller's buffer")
	}
}

func TestAHostOnlyProgramLoadsNoLibraries(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(strings.Fields(string(deps)), func(p string) bool { return strings.HasSuffix(p, "/collective") }))
	assert.NotContains(t, string(deps), "purego")
}
