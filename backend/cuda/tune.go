package cuda

// This file lets a card pick the tiles of its products: see [backend.Tuning].

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/kernel"
)

// timingMu lets one product be timed at once, since two would slow each other.
var timingMu sync.Mutex

// tunedMethod returns the method that has been chosen for a call, after timing the candidates if that is asked
// for. It returns the zero Method if there is none that the call can use.
func (d *device) tunedMethod(k *kernel.Kernel, c kernel.Call) (gen.Method, error) {
	survey := gen.NewSurvey(k, c, d.options)
	if len(survey.Methods) == 0 {
		return gen.Method{}, nil
	}
	problem := fmt.Sprintf("%s, %d multiprocessors: %s", d.description.Model, d.options.Processors, survey.Problem)
	if d.tuning.Measure {
		timingMu.Lock()
		defer timingMu.Unlock()
	}
	choice, chosen := d.tuning.Choice(problem)
	if !chosen && d.tuning.Measure {
		candidates := shortlist(survey.Methods)
		times, err := d.timeMethods(k, c, candidates)
		if err != nil {
			return gen.Method{}, fmt.Errorf("tuning %v: %w", k, err)
		}
		choice = candidates[slices.Index(times, slices.Min(times))].String()
		d.tuning.Keep(problem, choice)
	}
	if i := slices.IndexFunc(survey.Methods, func(m gen.Method) bool { return m.String() == choice }); i >= 0 {
		return survey.Methods[i], nil
	}
	return gen.Method{}, nil
}

// shortlist returns the methods that are worth timing. They are the library's, and the tilings that are expected
// to be fastest, with few enough cuts of any one tile that the others get their turn.
func shortlist(methods []gen.Method) []gen.Method {
	const mostMethods, mostCuts = 16, 2
	var list []gen.Method
	cuts := map[gen.Method]int{}
	for _, m := range methods {
		tile := m
		tile.Tiling.Parts = 0
		cuts[tile]++
		if cuts[tile] <= mostCuts && len(list) < mostMethods {
			list = append(list, m)
		}
	}
	return list
}

// timeMethods returns the time of a call by each method. It works on a device of its own, so that its buffers
// count against nobody's memory, and the kernels that lose are unloaded.
func (d *device) timeMethods(k *kernel.Kernel, c kernel.Call, methods []gen.Method) (times []time.Duration, err error) {
	bench, err := d.open(0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bench.Close()) }()
	bench.proofs = d.proofs

	// All are bound first, so that they compile side by side.
	launches := make([]backend.Launch, len(methods))
	for i, method := range methods {
		bench.options.Method = method
		if launches[i], err = bench.Bind(k, c); err != nil {
			return nil, err
		}
	}
	watch, err := newStopwatch(bench, k, c, launches[0].(*launch).footprint.Scratch())
	if err != nil {
		return nil, err
	}
	times = make([]time.Duration, len(methods))
	for i, l := range launches {
		if times[i], err = watch.time(l); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// A stopwatch times a product as a model runs it: in a graph, with weights that are in no cache. What
// it allocates lasts until its device is closed.
type stopwatch struct {
	stream     *stream
	start, end backend.Event
	// calls holds the buffers of each launch in the graph. Only their weights differ.
	calls [][]backend.Buffer
	// junk is written to before each timing, which drives all else out of the cache.
	junk backend.Buffer
}

func newStopwatch(d *device, k *kernel.Kernel, c kernel.Call, scratch int) (*stopwatch, error) {
	const (
		weights     = 1 // Among the operands.
		mostCalls   = 8
		weightBytes = 256 << 20 // For all of the copies, unless one is larger.
	)
	cache, cacheErr := d.handle.Attribute(cu.CacheBytes)
	stream, streamErr := d.newStream()
	start, startErr := d.NewEvent()
	end, endErr := d.NewEvent()
	err := errors.Join(cacheErr, streamErr, startErr, endErr)
	// zeros allocates a buffer, unless there has been an error.
	zeros := func(bytes int) (b backend.Buffer) {
		if err == nil {
			b, err = d.Alloc(bytes, backend.Alignment)
		}
		if err == nil {
			err = stream.Fill(b, 0)
		}
		return b
	}

	var buffers []backend.Buffer
	dtypes := append(slices.Clip(k.Operands), k.Result())
	for i, layout := range append(slices.Clip(c.Operands), c.Result) {
		span, _ := layout.Span()
		buffers = append(buffers, zeros(span*dtypes[i].Size()))
	}
	buffers = append(buffers, zeros(scratch))
	w := &stopwatch{stream: stream, start: start, end: end, calls: [][]backend.Buffer{buffers}, junk: zeros(2 * cache)}
	size := buffers[weights].Len()
	for len(w.calls) < mostCalls && (len(w.calls)+1)*size <= weightBytes {
		buffers = slices.Clone(buffers)
		buffers[weights] = zeros(size)
		w.calls = append(w.calls, buffers)
	}
	return w, err
}

// time returns the least of a few timings of one launch.
func (w *stopwatch) time(l backend.Launch) (least time.Duration, err error) {
	const timings = 3
	queue := func() error {
		for _, buffers := range w.calls {
			if err := w.stream.Launch(l, buffers); err != nil {
				return err
			}
		}
		return nil
	}
	// A library may load its kernel at the first launch, which is best kept out of a capture.
	if err := w.stream.Launch(l, w.calls[0]); err != nil {
		return 0, err
	}
	g, err := w.stream.Capture(queue)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	times := make([]time.Duration, timings)
	for i := range times {
		err := errors.Join(w.stream.Fill(w.junk, 0), w.stream.Record(w.start), w.stream.Replay(g), w.stream.Record(w.end), w.stream.Wait())
		if err != nil {
			return 0, err
		}
		if times[i], err = w.end.Since(w.start); err != nil {
			return 0, err
		}
	}
	return slices.Min(times) / time.Duration(len(w.calls)), nil
}
