package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/devicename"
	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These operators let the cases reach what only importers ask of the building blocks.
var (
	_ = ir.Define(ir.OpDef[ir.NoAttrs]{
		Name: "test.unique_rows", Operands: []string{"data"},
		Lower: func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
			d := ops.Unique(b, args[0], true)
			return ops.Sliced(b, d.Values, 0, types.Int(0), b.Bind(d.Count))
		},
	})
	_ = ir.Define(ir.OpDef[ops.ConvOptions]{
		Name: "test.deconvolve", Operands: []string{"data", "weights", "bias"},
		Lower: func(b *ir.Builder, o ops.ConvOptions, args []*ir.Value) *ir.Value {
			return ops.Deconvolved(b, args[0], args[1], args[2], o)
		},
	})
	_ = ir.Define(ir.OpDef[resizeAttrs]{
		Name: "test.resize", Operands: []string{"data", "scale?"},
		Lower: func(b *ir.Builder, a resizeAttrs, args []*ir.Value) *ir.Value {
			axis := ops.ResizeAxis{Size: a.Size}
			if len(args) > 1 {
				axis.Scale = args[1]
			}
			return ops.Resized(b, args[0], a.Interpolation, axis)
		},
	})
)

type resizeAttrs struct {
	ops.Interpolation
	Size types.Dim
}

func infer(m *ir.Module) error { return passes.Run(m, passes.Config{}, "infer") }

func interpret(_ *testing.T, m *ir.Module, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := infer(m); err != nil {
		return nil, err
	}
	return interp.Run(m, inputs)
}

func TestCasesOnTheReferenceKernels(t *testing.T) { runCases(t, interpret) }

// A symbolic extent is useful to later operators only if it stays in a simple form.
func TestSymbolicShapes(t *testing.T) {
	for program, want := range map[string]string{
		`reshape(%x, newshape=[0, -1])`:                                   "(n, 4 * h * w)",
		`reshape(%x, newshape=[-1, 4])`:                                   "(h * n * w, 4)",
		`strided_slice(%x, begin=[0], end=[9223372036854775807i64])`:      "(n, 4, h, w)",
		`strided_slice(%x, begin=[1], end=[None], axes=[2])`:              "(n, 4, max(h - 1, 0), w)",
		`strided_slice(%x, begin=[0], end=[-1], axes=[2])`:                "(n, 4, max(h - 1, 0), w)",
		`reverse(%x, axis=3)`:                                             "(n, 4, h, w)",
		`nn.pad(%x, 0f, pad_width=[[0, 0], [0, 0], [1, 2], [h, 0]])`:      "(n, 4, h + 3, h + w)",
		`nn.upsampling(%x, scale_h=2f, scale_w=1.5f)`:                     "(n, 4, 2 * h, w + floordiv(w + 1, 2))",
		`nn.conv2d_transpose(%x, %k, strides=[2, 2], padding=[1, 1])`:     "(n, 3, 2 * h, 2 * w)",
		`nn.max_pool2d(%x, pool_size=[2, 2], strides=[2, 2])`:             "(n, 4, floordiv(h, 2), floordiv(w, 2))",
		`dyn.broadcast_to(1f, shape.value(dims=[n, h + 1], shape=[2]))`:   "(n, h + 1)",
		`arange(0i64, shape.value(dims=[h]), 1i64, dtype="float32")`:      "(h)",
		`dyn.topk(%x, shape.value(dims=[h + 1]), ret_type="values")`:      "(n, 4, h, h + 1)",
		`nn.instance_norm(%x, %x, %x, axis=2, center=False, scale=False)`: "(n, 4, h, w)",
	} {
		const signature = "def @main(%x: Tensor[(n, 4, h, w), float32], %k: Tensor[(4, 3, 4, 4), float32])"
		m, err := parser.Parse("shapes", []byte(signature+"{"+program+"}"))
		require.NoError(t, err)
		require.NoError(t, infer(m))
		assert.Equal(t, want, m.Def(ir.Main).Fn.Body.Result.Shape().String(), program)
	}
}

func TestDeviceName(t *testing.T) {
	record := func(kind string, n, id int) ir.Literal {
		return ir.Record{Name: "VirtualDevice", Fields: ir.Attrs{
			{Name: kind, Value: ir.Dim{Dim: types.Int(n)}}, {Name: "virtual_device_id", Value: ir.Dim{Dim: types.Int(id)}},
		}}
	}
	for want, devices := range map[string][]ir.Literal{
		"":       {nil, ir.None{}, ir.Record{}, record("device_type_int", -1, -1)},
		"host":   {ir.Text("host"), record("device_type", 1, 0)},
		"cuda:0": {ir.Text("cuda"), ir.Text("cuda:0"), record("device_type", 2, -1)},
		"cuda:3": {record("device_type_int", 2, 3)},
	} {
		for _, device := range devices {
			name, err := devicename.Of(device)
			require.NoError(t, err)
			assert.Equal(t, want, name)
		}
	}
	_, err := devicename.Of(record("device_type", 7, 0))
	require.ErrorContains(t, err, "device type 7 is not supported")
}
