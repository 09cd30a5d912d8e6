package tiling

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/passes/internal/tiling/search"
	"github.com/tenon/tenon/types"
)

// rewrite puts loops into the function, in place of the invocations that they stand for.
func (w *workload) rewrite(loops []search.Loop) error {
	replaced := map[*ir.Value][]*ir.Value{}
	for _, loop := range loops {
		block, err := ir.Build(w.module, func(b *ir.Builder) *ir.Value {
			return newLoop(&loopWriter{workload: w, Builder: b}, loop)
		})
		if err != nil {
			return err
		}
		for _, part := range loop.Parts {
			replaced[w.jobs[part.Task].Invoke] = nil
		}
		replaced[w.jobs[lastTask(loop)].Invoke] = block.Bindings
	}
	replace(w.fn.Body, replaced)
	dialect.DropUnused(w.fn.Body)
	return nil
}

func lastTask(loop search.Loop) int { return loop.Parts[len(loop.Parts)-1].Task }

func replace(block *ir.Block, replaced map[*ir.Value][]*ir.Value) {
	var bindings []*ir.Value
	for _, v := range block.Bindings {
		if others, ok := replaced[v]; ok {
			bindings = append(bindings, others...)
			continue
		}
		bindings = append(bindings, v)
		if match.IsBranch(v) {
			for _, arm := range v.Blocks() {
				replace(arm, replaced)
			}
		}
	}
	block.Bindings = bindings
}

// A loopWriter writes the body of one loop.
type loopWriter struct {
	*workload
	*ir.Builder
	index types.Dim
	count int

	temps   map[int]*ir.Value    // By buffer, those of the loops around it included.
	layouts map[int]partLayout   // By task.
	names   map[string]types.Dim // The symbol for each sequence of values.
	values  map[types.Dim][]int  // The values of each such symbol, by iteration.
}

// A partLayout is a [search.Part], which is what one iteration does of one kernel, in terms of the loop's index.
type partLayout struct {
	views  []strided.Layout // The slice of each operand, and then of the result.
	shifts []types.Dim      // How far each view has moved from its first position, in elements.
	band   ops.Band         // The padding and the rows of a convolution or a pool that is sliced by rows.
}

// newLoop writes a loop inside the body that outer is writing. For an outermost loop, outer has no index.
func newLoop(outer *loopWriter, loop search.Loop) *ir.Value {
	t := &loopWriter{
		workload: outer.workload, Builder: outer.Builder, index: outer.Fresh(), count: loop.Count,
		temps: map[int]*ir.Value{}, layouts: map[int]partLayout{}, names: map[string]types.Dim{}, values: map[types.Dim][]int{},
	}
	maps.Copy(t.temps, outer.temps)
	span := t.jobs[lastTask(loop)].Invoke.Span
	body := t.Block(func() *ir.Value {
		t.Span = span
		for _, part := range loop.Parts { // All symbols are defined first, so that the body is one region of the VM.
			t.layouts[part.Task] = t.layOut(part, outer.layouts[part.Task].shifts)
		}
		for _, temp := range loop.Temps {
			t.allocate(temp)
		}
		nested := map[int]*search.Loop{}
		for i, inner := range loop.Nested {
			for _, part := range inner.Parts {
				nested[part.Task] = &loop.Nested[i]
			}
		}
		for _, part := range loop.Parts {
			if inner := nested[part.Task]; inner == nil {
				t.invoke(part)
			} else if part.Task == lastTask(*inner) {
				newLoop(t, *inner)
			}
		}
		return ir.NewTuple()
	})
	t.Span = span
	return t.Emit(&ir.Loop{Index: t.index, Count: types.Int(loop.Count), Body: body}, types.Unit)
}

func (t *loopWriter) allocate(temp search.Temp) {
	root := t.roots[temp.Buffer]
	t.Span = root.Span
	t.temps[temp.Buffer] = t.newTensor(types.Tensor{Shape: shrunk(root.Shape(), temp.Len), DType: root.DType()}, dialect.DeviceOf(root), root.Name)
}

// shrunk returns a shape of fewer elements that keeps as many of the last extents as it can.
func shrunk(shape types.Shape, length int) types.Shape {
	extents, _ := shape.Const()
	for axis, n := range slices.Backward(extents) {
		if axis == 0 || length%n != 0 {
			n = length
		}
		extents[axis] = n
		length /= n
	}
	return types.Ints(extents...)
}

func (t *loopWriter) newTensor(of types.Tensor, device, name string) *ir.Value {
	storage := dialect.NewStorage(t.Builder, device, of.Bytes())
	v := memory.AllocTensor.Call(t.Builder, memory.TensorAttrs{DType: of.DType}, storage, dialect.ZeroOffset, ir.NewList(of.Shape))
	v.Name = name
	return v
}

// layOut works out the views of a part, given how far the enclosing loop has moved each.
func (t *loopWriter) layOut(part search.Part, outer []types.Dim) partLayout {
	var c partLayout
	zero := types.Int(0)
	for i, s := range part.Slices {
		w := strided.Layout{Offset: types.Int(s.Offset), Shape: types.Ints(s.Shape...), Strides: types.Ints(s.Strides...)}
		shift := zero
		if outer != nil && s.Drift == 0 {
			shift = outer[i]
		}
		if s.Axis != search.Whole {
			n := w.Shape[s.Axis]
			begin := t.index.Mul(types.Int(s.Pitch)).Sub(types.Int(s.Before))
			end := t.index.Mul(types.Int(s.Pitch)).Add(types.Int(s.Pitch + s.After))
			first := types.Max(begin, zero)
			w.Shape[s.Axis] = t.name(types.Min(end, n).Sub(first))
			shift = shift.Add(first.Mul(w.Strides[s.Axis])).Sub(t.index.Mul(types.Int(s.Drift)))
			if i == 0 && part.Pads != nil {
				padding := func(overhang types.Dim, most int) types.Dim {
					return t.name(types.Min(types.Max(overhang, zero), types.Int(most)))
				}
				c.band = ops.Band{padding(zero.Sub(begin), part.Pads[0]), padding(end.Sub(n), part.Pads[1])}
			}
		}
		w.Offset = w.Offset.Add(shift)
		c.views = append(c.views, w)
		c.shifts = append(c.shifts, shift)
	}
	if c.band != nil {
		c.band = append(c.band, c.views[len(c.views)-1].Shape[1])
	}
	return c
}

// name returns a constant for a function of the index that is the same at every iteration, and otherwise
// a symbol, which it shares with every function that has the same values.
func (t *loopWriter) name(d types.Dim) types.Dim {
	values := make([]int, t.count)
	for i := range values {
		n, _ := d.Eval(func(string) (int64, bool) { return int64(i), true }) // It is no larger than a tensor.
		values[i] = int(n)
	}
	if slices.Min(values) == slices.Max(values) {
		return types.Int(values[0])
	}
	key := fmt.Sprint(values)
	if _, ok := t.names[key]; !ok {
		name := t.Fresh()
		t.names[key], t.values[name] = name, values
		ir.ShapeLet.Call(t.Builder, ir.LetAttrs{Name: name, Dim: d})
	}
	return t.names[key]
}

func (t *loopWriter) invoke(part search.Part) {
	j, c := t.jobs[part.Task], t.layouts[part.Task]
	t.Span = j.Invoke.Span
	tensors := make([]*ir.Value, len(part.Slices))
	for i, s := range part.Slices {
		root, w := t.roots[s.Buffer], c.views[i]
		if temp := t.temps[s.Buffer]; temp != nil {
			root = temp
		}
		tensors[i] = root
		if !w.Same(strided.Dense(root.Shape())) {
			tensors[i] = memory.View.Of(t.Builder, root, ir.NewDim(w.Offset), ir.NewList(w.Shape), ir.NewList(w.Strides))
		}
	}
	last := len(tensors) - 1
	args := []*ir.Value{t.kernel(j, tensors[:last], c.band), ir.NewTuple(tensors[:last]...), ir.NewTuple(tensors[last])}
	if size := t.scratchOf(j, c); !size.Is(0) {
		args = append(args, ir.NewTuple(t.newTensor(dialect.ScratchType(size), j.device, "scratch")))
	}
	memory.Invoke.Of(t.Builder, args...)
}

// kernel writes a job's kernel again, for new operands. One that the family and the epilogue both
// read becomes two, since they may now be different slices.
func (t *loopWriter) kernel(j job, operands []*ir.Value, band ops.Band) *ir.Value {
	old := j.Kernel()
	fn := &ir.Function{Attrs: fused.Primitive}
	family := j.described.Family.Traits().Operands
	values := map[*ir.Value]*ir.Value{}
	for i, operand := range operands {
		fn.Params = append(fn.Params, ir.NewParam("p"+strconv.Itoa(i), operand.Type))
		if param := old.Params[j.described.Params[i]]; values[param] == nil || i >= family {
			values[param] = fn.Params[i]
		}
	}
	span := t.Span
	fn.Body = t.Block(func() *ir.Value {
		for _, v := range old.Body.Bindings {
			e := v.Expr.(*ir.Apply)
			args := match.Substituted(v.Args, values)
			if v.Family() != nil {
				e = banded(e, band)
				for i, arg := range v.Args {
					if arg.Operator() == nil { // It is not the result of a prologue.
						args[i] = fn.Params[i]
					}
				}
			}
			t.Span = v.Span
			if !ir.ShapeCheck.Is(v) {
				values[v] = t.Apply(e, args...)
			}
		}
		return match.Substituted([]*ir.Value{old.Body.Result}, values)[0]
	})
	t.Span = span
	return t.Emit(fn, fn.Type())
}

// banded returns an operator with a band, unless that is nil.
func banded(e *ir.Apply, band ops.Band) *ir.Apply {
	if band == nil {
		return e
	}
	var dims ir.Array
	for _, d := range band {
		dims = append(dims, ir.Dim{Dim: d})
	}
	return &ir.Apply{Name: e.Name, Attrs: e.Attrs.With("band", dims)}
}

// scratchOf returns the scratch that is enough for a job at every iteration.
func (t *loopWriter) scratchOf(j job, c partLayout) (most types.Dim) {
	var previous [][]int
	for i := range t.count {
		shapes := [][]int{t.at(c.band, i)}
		for _, w := range c.views {
			shapes = append(shapes, t.at(w.Shape, i))
		}
		if !slices.EqualFunc(shapes, previous, slices.Equal) {
			size, err := t.scratch(j, j.described.At(shapes[0]), shapes[1:])
			if err != nil {
				t.Failf("%w", err)
			}
			most = types.Max(most, size)
			previous = shapes
		}
	}
	return most
}

// at returns the values of some names at an iteration.
func (t *loopWriter) at(names []types.Dim, iteration int) []int {
	values := make([]int, len(names))
	for i, d := range names {
		n, constant := d.Const()
		values[i] = int(n)
		if !constant {
			values[i] = t.values[d][iteration]
		}
	}
	return values
}
