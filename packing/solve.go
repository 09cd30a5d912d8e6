package packing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Solution is a placement, and what is known of how low one can be.
type Solution struct {
	Offsets []int64 // By buffer.
	Height  int64   // The highest offset plus size.
	Bound   int64   // No placement is lower. It is at least the [Load].
}

// Optimal reports whether it is proved that no placement is lower.
func (s Solution) Optimal() bool { return s.Height == s.Bound }

var (
	// ErrCannotFit means that there is no placement.
	ErrCannotFit = errors.New("cannot fit")
	// ErrNotFound means that the search ended with neither a placement nor a proof that there is none.
	ErrNotFound = errors.New("not found")
)

// Solve returns the lowest placement that it finds before it has a proof or ctx ends. Even if ctx
// has ended already, it returns one. Its only error is a [*BufferError], which is also
// [ErrCannotFit] if two pinned buffers overlap.
func Solve(ctx context.Context, buffers []Buffer) (Solution, error) {
	return solve(ctx, buffers, 0, math.MaxInt64)
}

// Fit is like [Solve], but stops at the first placement that is no higher than capacity. If it has
// none, it returns the lowest that it met, with [ErrCannotFit] or [ErrNotFound].
func Fit(ctx context.Context, buffers []Buffer, capacity int64) (Solution, error) {
	s, err := solve(ctx, buffers, capacity, capacity)
	switch {
	case err != nil || s.Height <= capacity:
		return s, err
	case s.Bound > capacity:
		return s, fmt.Errorf("%w in %d bytes: the buffers need at least %d", ErrCannotFit, capacity, s.Bound)
	}
	when := " in time"
	if ctx.Err() == nil {
		when = ""
	}
	return s, fmt.Errorf("%w%s: a placement in %d bytes may exist, but the lowest found takes %d", ErrNotFound, when, capacity, s.Height)
}

// A solver is what the workers share.
type solver struct {
	*problem
	unit int64 // The lowest height is a multiple of this.
	// complete says that a search which fails is a proof. It is false if a gap
	// leaves some buffer holding bytes that do not start at 0. Two buffers can
	// then interlock, which the search never tries.
	complete bool
	// The solver stops when it finds a height of at most enough, or has ruled
	// out every height up to useful.
	enough, useful int64
	stop           context.CancelFunc

	mu      sync.Mutex
	best    Solution
	untried int64 // The least height that the search has not ruled out.
}

func solve(ctx context.Context, buffers []Buffer, enough, useful int64) (Solution, error) {
	if err := checkAll(buffers); err != nil {
		return Solution{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := newSolver(buffers)
	s.enough = enough
	s.useful = useful
	s.stop = stop
	// With an empty order, this only checks that the pinned buffers do not overlap.
	if _, err := firstFit(ctx, s.problem, nil); err != nil {
		return Solution{}, err
	}
	index := newSpanIndex(s.problem)
	// One placement is made even if ctx has ended, so that there is always an answer.
	s.offer(skyline(s.problem, index, heaviestFirst(s.problem, byLifetime(s.problem))))
	placers := s.placers(ctx, index)
	greedy := make(chan func(), len(placers)*len(priorities))
	for _, place := range placers {
		for _, priority := range priorities {
			greedy <- func() { s.offer(place(heaviestFirst(s.problem, priority(s.problem)))) }
		}
	}
	close(greedy)
	const maxPairs = 1 << 20
	graph := sync.OnceValue(func() *graph { return newGraph(s.problem, maxPairs) })
	var workers sync.WaitGroup
	for i := range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for place := range greedy {
				if ctx.Err() == nil {
					place()
				}
			}
			if ctx.Err() == nil {
				s.work(ctx, s.tactics(graph(), placers[0], rand.New(rand.NewPCG(uint64(i), 1))))
			}
		})
	}
	workers.Wait()
	return s.best, nil
}

// A placer places buffers greedily in some order. It may return nil if its context ends.
type placer func(order []int32) []int64

// placers returns the greedy placers, with the one that suits the problem
// better first.
func (s *solver) placers(ctx context.Context, index *spanIndex) []placer {
	onTop := func(order []int32) []int64 { return skyline(s.problem, index, order) }
	inHoles := func(order []int32) []int64 {
		offsets, _ := firstFit(ctx, s.problem, order) // The pins have been checked.
		return offsets
	}
	if s.gapped || slices.ContainsFunc(s.buffers, func(b Buffer) bool { return b.Pinned }) {
		return []placer{inHoles, onTop}
	}
	return []placer{onTop, inHoles}
}

func newSolver(buffers []Buffer) *solver {
	s := &solver{complete: true, best: Solution{Height: math.MaxInt64}}
	var padding, mostPadding int64
	for _, b := range buffers {
		padding = gcd(padding, b.align())
		s.unit = gcd(gcd(s.unit, b.Size), b.lowest())
		if b.Alignment > 1 {
			s.unit = gcd(s.unit, b.Alignment)
		}
		for g := range b.holdings {
			padding = gcd(padding, g.Begin)
			s.unit = gcd(gcd(s.unit, g.Begin), g.End)
			s.complete = s.complete && g.Begin == 0
		}
		s.best.Bound = max(s.best.Bound, b.lowest()+b.Size)
	}
	s.problem = newProblem(buffers, max(padding, 1))
	s.unit = max(s.unit, 1)
	if s.padding > 1 { // Of those that are live together, only the highest needs no padding.
		s.best.Bound = max(s.best.Bound, Load(buffers))
		for _, b := range buffers {
			for g := range b.holdings {
				mostPadding = max(mostPadding, roundUp(g.End, padding)-g.End)
			}
		}
	}
	s.best.Bound = max(s.best.Bound, s.peak-mostPadding)
	s.untried = s.best.Bound
	return s
}

// offer keeps a copy of a placement if it is the lowest yet. It ignores the nil
// that a cancelled placer returns.
func (s *solver) offer(offsets []int64) {
	if len(offsets) != len(s.buffers) {
		return
	}
	height := s.height(offsets)
	s.update(func() {
		if height < s.best.Height {
			s.best.Offsets = slices.Clone(offsets)
			s.best.Height = height
		}
	})
}

// ruleOut notes that the search has tried everything at a capacity.
func (s *solver) ruleOut(capacity int64) {
	s.update(func() {
		s.untried = max(s.untried, roundUp(capacity+1, s.unit))
		if s.complete {
			s.best.Bound = s.untried
		}
	})
}

func (s *solver) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.best.Height <= max(s.untried, s.enough) || s.untried > s.useful {
		s.stop()
	}
}

// status returns the lowest placement yet, and the least height that is worth looking for.
func (s *solver) status() (best Solution, lowest int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.best, max(s.untried, s.enough)
}

// A tactic makes one brief attempt to find a placement lower than best. It need
// not look for a height under lowest.
type tactic func(ctx context.Context, best Solution, lowest int64)

// work gives each tactic an equal share of the time.
func (s *solver) work(ctx context.Context, tactics []tactic) {
	spent := make([]time.Duration, len(tactics))
	for {
		best, lowest := s.status()
		if ctx.Err() != nil {
			return
		}
		i := slices.Index(spent, slices.Min(spent))
		start := time.Now()
		tactics[i](ctx, best, lowest)
		spent[i] += time.Since(start) + 1
	}
}

func (s *solver) tactics(g *graph, place placer, random *rand.Rand) []tactic {
	const small = 1000
	var tactics []tactic
	if g != nil {
		tactics = append(tactics, s.searching(g, random, atLowest), s.searching(g, random, s.descending()))
	}
	if g == nil || len(s.live) > small || !s.complete {
		tactics = append(tactics, s.repairing(random), s.shuffling(place, random))
	}
	return tactics
}

// An aim chooses the capacity for the next attempt. It is told the best height,
// the lowest that is worth looking for, and whether its last choice was met.
type aim func(height, lowest int64, met bool) int64

func atLowest(_, lowest int64, _ bool) int64 { return lowest }

// descending returns an aim that goes a fraction of the way from the best
// height down to the lowest. The fraction shrinks after each failure, and is
// reset after a success.
func (s *solver) descending() aim {
	share := 0.5
	return func(height, lowest int64, met bool) int64 {
		share *= 0.8
		if met || share < 1.0/256 {
			share = 0.5
		}
		return max(lowest, height-roundUp(1+int64(share*float64(height-lowest)), s.unit))
	}
}

func (s *solver) searching(g *graph, random *rand.Rand, aim aim) tactic {
	search := newSearch(g, random, s.problem)
	tries := 0
	result := undecided
	return func(ctx context.Context, best Solution, lowest int64) {
		capacity := aim(best.Height, lowest, result == fits)
		tries++
		result = search.attempt(ctx, []int64{capacity}, luby(tries), luby(tries)<<28)
		switch result {
		case fits:
			s.offer(search.layers[0].offsets)
		case doesNotFit:
			s.ruleOut(capacity)
		}
	}
}

func (s *solver) repairing(random *rand.Rand) tactic {
	repairer := newRepairer(random, s.problem)
	aim := s.descending()
	met := false
	var own Solution // It keeps the gains of tries that did not get all the way.
	return func(ctx context.Context, best Solution, lowest int64) {
		if own.Offsets == nil || best.Height < own.Height {
			own.Offsets = slices.Clone(best.Offsets)
		}
		met = repairer.repair(ctx, [][]int64{own.Offsets}, []int64{aim(best.Height, lowest, met)}, 1<<26)
		own.Height = s.height(own.Offsets)
		s.offer(own.Offsets)
	}
}

// shuffling places greedily by a random blend of size, lifetime and load.
func (s *solver) shuffling(place placer, random *rand.Rand) tactic {
	peaks := byPeak(s.problem)
	return func(_ context.Context, _ Solution, _ int64) {
		ofSize := random.Float64() * random.Float64() * 2
		ofPeak := 30 * random.Float64() * random.Float64()
		noise := random.Float64() * random.Float64()
		order := heaviestFirst(s.problem, weights(s.problem, func(b int32) float64 {
			return math.Log(s.lifetime(b)) + ofSize*math.Log(float64(s.size[b])) + ofPeak*math.Log(peaks[b]) + noise*random.Float64()
		}))
		s.offer(place(order))
	}
}
