package order

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// randomProblem returns steps that each make one buffer out of some earlier ones.
func randomProblem(random *rand.Rand, n int) (p problem) {
	for i := range n {
		needs := random.Perm(i)[:min(i, random.IntN(3))]
		p.steps = append(p.steps, Step{Needs: needs, Uses: append([]int{i}, needs...)})
		p.buffers = append(p.buffers, Buffer{Size: 1 + random.Int64N(20), After: random.IntN(8) == 0})
	}
	return p
}

func (p problem) allows(done []int, step int) bool {
	return !slices.Contains(done, step) && !slices.ContainsFunc(p.steps[step].Needs, func(need int) bool { return !slices.Contains(done, need) })
}

func (p problem) bruteForce(done []int) int64 {
	if len(done) == len(p.steps) {
		return slices.Max(p.loads(done))
	}
	least := int64(math.MaxInt64)
	for step := range p.steps {
		if p.allows(done, step) {
			least = min(least, p.bruteForce(append(done, step)))
		}
	}
	return least
}

func (p problem) lowestPeak(t *testing.T) int64 {
	order := Lowest(p.steps, p.buffers)
	for step := len(order); step < len(p.steps); step++ {
		order = append(order, step)
	}
	for at, step := range order {
		require.True(t, p.allows(order[:at], step))
	}
	return slices.Max(p.loads(order))
}

func TestSmallProblemsAreSolvedExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		p := randomProblem(random, 2+random.IntN(5))
		require.Equal(t, p.bruteForce(nil), p.lowestPeak(t), "%+v", p)
	}
}

func TestLargeOrdersAreValid(t *testing.T) {
	assert.Positive(t, randomProblem(rand.New(rand.NewPCG(3, 4)), 400).lowestPeak(t))
}

func TestEachLargeValueIsReducedBeforeTheNextIsMade(t *testing.T) {
	const n = 500
	var p problem
	for i := range n {
		p.steps, p.buffers = append(p.steps, Step{Uses: []int{i}}), append(p.buffers, Buffer{Size: 10000})
	}
	for i := range n {
		p.steps, p.buffers = append(p.steps, Step{Needs: []int{i}, Uses: []int{n + i, i}}), append(p.buffers, Buffer{Size: 1, After: true})
	}
	assert.EqualValues(t, 10000+n, p.lowestPeak(t))
}
