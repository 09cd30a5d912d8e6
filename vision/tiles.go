package vision

// This file cuts the part of a tensor that an image covers into tiles, and shares them among goroutines.
// Its rows and columns are those of the image as it is stored, which may be on its side.

import (
	"cmp"
	"context"
	"errors"
	"image"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// A tile reads about this many rows and columns of the image, so that its work fits in the second-level
// cache. It reads half the columns if each has four bytes.
const tileRows, tileColumns = 192, 480

// A job is the work of one image.
type job struct {
	recipe
	canvas         canvas
	visible        image.Rectangle // What the image covers of the canvas.
	rows, columns  axis
	planes         []planeJob
	factors, terms *tensor.Tensor
	taken          atomic.Int64 // The number of tiles that workers have begun.
}

type planeJob struct {
	plane
	names         planeNames
	rows, columns *table
}

// write fills a canvas, in which the image has a place.
func (t Transform) write(c canvas, img image.Image, p Placement) error {
	visible := p.Resized.Intersect(image.Rectangle{Max: c.size})
	c.fillAround(visible, t.fill())
	if visible.Empty() {
		return nil
	}
	j := t.newJob(img, p, visible)
	j.canvas = c
	tiler, err := j.tiler()
	if err != nil {
		return err
	}
	const fewestTiles = 4 // For a goroutine to be worth starting.
	errs := make([]error, min(cmp.Or(t.Threads, runtime.GOMAXPROCS(0)), ceilDiv(j.tiles(), fewestTiles)))
	var helpers sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		helpers.Go(func() { errs[i] = tiler.work(j) })
	}
	errs[0] = tiler.work(j)
	helpers.Wait()
	return errors.Join(errs...)
}

func (t Transform) newJob(img image.Image, p Placement, visible image.Rectangle) *job {
	turn := oriented{Image: img}
	if o, ok := img.(oriented); ok {
		turn = o
	}
	model, planes := planesOf(turn.Image)
	factors, terms := t.normalisation()
	first := visible.Min.Sub(p.Resized.Min)
	j := &job{
		recipe:  recipe{model, turn.transposed, t.Filter.overshoots(), t.Channels, t.ChannelsLast, t.dtype()},
		visible: visible,
		columns: axis{from: p.Source.Dx(), to: p.Resized.Dx(), first: first.X, count: visible.Dx(), mirrored: turn.mirrorX},
		rows:    axis{from: p.Source.Dy(), to: p.Resized.Dy(), first: first.Y, count: visible.Dy(), mirrored: turn.mirrorY},
		factors: tensor.Vector(factors...),
		terms:   tensor.Vector(terms...),
	}
	if j.transposed {
		j.rows, j.columns = j.columns, j.rows
	}
	j.rows.cut(tileRows)
	if model == packedRGB {
		j.columns.cut(tileColumns / 2)
	} else {
		j.columns.cut(tileColumns)
	}
	stored := turn.Image.Bounds()
	for i, plane := range planes {
		j.planes = append(j.planes, planeJob{
			plane:   plane,
			names:   namesOfPlane(i),
			rows:    tableFor(tableKey{j.rows, t.Filter, sampling{plane.subsampling.Y, stored.Min.Y, stored.Dy()}}),
			columns: tableFor(tableKey{j.columns, t.Filter, sampling{plane.subsampling.X, stored.Min.X, stored.Dx()}}),
		})
	}
	return j
}

func (j *job) tiles() int { return j.rows.tiles() * j.columns.tiles() }

// A worker is the memory of one goroutine, which is kept from image to image.
type worker struct {
	runner          *tenon.Runner
	inputs, outputs tenon.Values
}

// work computes tiles until none is left.
func (t *tiler) work(j *job) error {
	w, _ := t.idle.Get().(*worker)
	if w == nil {
		runner, err := t.program.NewRunner()
		if err != nil {
			return err
		}
		w = &worker{runner: runner, inputs: tenon.Values{}, outputs: tenon.Values{}}
	}
	defer t.idle.Put(w)
	if err := w.prepare(j); err != nil {
		return err
	}
	for {
		tile := int(j.taken.Add(1)) - 1
		if tile >= j.tiles() {
			return nil
		}
		if err := w.compute(j, tile/j.columns.tiles(), tile%j.columns.tiles()); err != nil {
			return err
		}
	}
}

// prepare sets the inputs that are the same for all of a job's tiles, and makes room for their samples.
func (w *worker) prepare(j *job) (err error) {
	w.inputs[factorsName], w.inputs[termsName] = j.factors, j.terms
	_, depth := j.model.planes()
	for _, p := range j.planes {
		shape := []int{p.rows.reads, p.columns.reads, depth}
		if old := w.inputs[p.names.samples]; old != nil && slices.Equal(old.Shape(), shape) {
			continue
		}
		w.inputs[p.names.samples], err = tensor.Zeros(tensor.Uint8, shape...)
		if err != nil {
			return err
		}
	}
	return nil
}

// compute does the tile in a row and a column of tiles.
func (w *worker) compute(j *job, row, column int) error {
	_, depth := j.model.planes()
	for i := range j.planes {
		p := &j.planes[i]
		down, across := p.rows.tiles[row], p.columns.tiles[column]
		w.inputs[p.names.rowPositions], w.inputs[p.names.rowWeights] = down.positions, down.weights
		w.inputs[p.names.columnPositions], w.inputs[p.names.columnWeights] = across.positions, across.weights
		samples := w.inputs[p.names.samples].Bytes()
		for y := range down.count {
			copy(samples[y*p.columns.reads*depth:], p.bytes[(down.first+y)*p.stride+across.first*depth:][:across.count*depth])
		}
	}
	if err := w.runner.RunInto(context.Background(), w.inputs, w.outputs); err != nil {
		return err
	}
	corner, size := image.Pt(column*j.columns.tile, row*j.rows.tile), image.Pt(j.columns.tile, j.rows.tile)
	if j.transposed {
		corner, size = image.Pt(corner.Y, corner.X), image.Pt(size.Y, size.X)
	}
	j.canvas.paste(w.outputs[tileName].Bytes(), image.Rectangle{Max: size}.Add(j.visible.Min.Add(corner)), j.visible)
	return nil
}
