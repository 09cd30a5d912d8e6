package passes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/passes"
)

// A network is a random program of the operators that layout, attention, pack and fuse act on. Its
// values are (n, channels, height, width), with a symbolic n.
type network struct {
	*rand.Rand
	params, body []string
	values       []activation
}

type activation struct {
	name    string
	c, h, w int
}

func (g *network) weight(shape ...int) string {
	name := fmt.Sprintf("%%w%d", len(g.params))
	g.params = append(g.params, fmt.Sprintf("%s: Tensor[(%s), float32]", name, strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")))
	return name
}

// like returns an earlier value that fits, which may be x itself.
func (g *network) like(x activation, fits func(activation) bool) activation {
	for _, i := range g.Perm(len(g.values)) {
		if y := g.values[i]; y.h == x.h && y.w == x.w && fits(y) {
			return y
		}
	}
	return x
}

// layer returns an expression over x, with its shape.
func (g *network) layer(x activation) (string, activation) {
	y, channels := x, 1+g.IntN(5)
	switch g.IntN(20) {
	case 0, 1:
		size, stride := 1+2*g.IntN(2), 1+g.IntN(2)
		y.c, y.h, y.w = channels, (x.h-1)/stride+1, (x.w-1)/stride+1
		return fmt.Sprintf("tanh(nn.bias_add(nn.conv2d(%s, %s, padding=[%d], strides=[%d, %[4]d]), %s))",
			x.name, g.weight(y.c, x.c, size, size), size/2, stride, g.weight(y.c)), y
	case 2:
		return fmt.Sprintf("nn.conv2d(nn.pad(%s, 0f, pad_width=[[0, 0], [0, 0], [2, 0], [1, 1]]), %s, groups=%d) / 3f",
			x.name, g.weight(x.c, 1, 3, 3), x.c), y
	case 3:
		y.c, y.h = channels, 2*x.h
		return fmt.Sprintf("nn.conv2d_transpose(%s, %s, strides=[2, 1]) / 3f", x.name, g.weight(x.c, y.c, 2, 1)), y
	case 4:
		return fmt.Sprintf("nn.%s_pool2d(%s, pool_size=[3, 1], padding=[1, 0])", []string{"max", "avg"}[g.IntN(2)], x.name), y
	case 5, 6:
		return x.name + " * 0.5f - " + g.like(x, func(y activation) bool { return y.c == x.c || y.c == 1 }).name, y
	case 7, 8:
		other := g.like(x, func(y activation) bool { return y.c < 9 })
		y.c += other.c
		return fmt.Sprintf("concatenate((%s, %s), axis=1)", other.name, x.name), y
	case 9:
		extents, axes := []int{x.c, x.h, x.w}, g.Perm(3)
		y.c, y.h, y.w = extents[axes[0]], extents[axes[1]], extents[axes[2]]
		return fmt.Sprintf("transpose(%s, axes=[0, %d, %d, %d])", x.name, axes[0]+1, axes[1]+1, axes[2]+1), y
	case 10:
		shape := [][3]int{{x.c, x.h * x.w, 1}, {x.c * x.h, 1, x.w}, {x.c, x.w, x.h}, {x.h, x.c, x.w}}[g.IntN(4)]
		y.c, y.h, y.w = shape[0], shape[1], shape[2]
		return fmt.Sprintf("reshape(%s, newshape=[0, %d, %d, %d])", x.name, y.c, y.h, y.w), y
	case 11:
		y.c = (x.c + 1) / 2
		return fmt.Sprintf("strided_slice(%s, begin=[-1], end=[-1000], strides=[-2], axes=[1])", x.name), y
	case 12:
		return fmt.Sprintf("%s * sigmoid(mean(%[1]s, axis=%s, keepdims=True))", x.name, []string{"[2, 3]", "[1]", "[0, 3]"}[g.IntN(3)]), y
	case 13:
		return fmt.Sprintf("nn.softmax(%s, axis=%d) + %s", x.name, 1+g.IntN(3), g.weight(x.h, 1)), y
	case 14:
		y.w = channels
		return fmt.Sprintf("tanh(nn.dense(%s, %s))", x.name, g.weight(y.w, x.w)), y
	case 15, 16:
		size, stride, dilation, before, after := 1+g.IntN(4), 1+g.IntN(3), 1+g.IntN(2), g.IntN(3), g.IntN(3)
		after = max(after, (size-1)*dilation+1-x.h-before)
		y.c, y.h = channels, (x.h+before+after-(size-1)*dilation-1)/stride+1
		return fmt.Sprintf("tanh(nn.conv2d(%s, %s, padding=[%d, 0, %d, 0], strides=[%d, 1], dilation=[%d, 1]))",
			x.name, g.weight(y.c, x.c, size, 1), before, after, stride, dilation), y
	case 17:
		y.h = x.h/2 + 1
		return fmt.Sprintf("nn.avg_pool2d(%s, pool_size=[3, 1], strides=[2, 1], padding=[1, 0], ceil_mode=True, count_include_pad=%s)",
			x.name, []string{"True", "False"}[g.IntN(2)]), y
	case 18:
		y.h = 2 * x.h
		return fmt.Sprintf("nn.upsampling(%s, scale_h=2, scale_w=1, method=%q)", x.name, []string{"bilinear", "nearest_neighbor"}[g.IntN(2)]), y
	}
	heads := func(v activation) string { return fmt.Sprintf("reshape(%s, newshape=[-3, %d, %d])", v.name, x.h, x.w) }
	keys := heads(g.like(x, func(y activation) bool { return y.c == x.c }))
	scores := fmt.Sprintf("nn.batch_matmul(%s, %s, transpose_b=True) / 4f + %s", heads(x), keys, g.weight(x.h, x.h))
	return fmt.Sprintf("reshape_like(nn.batch_matmul(nn.softmax(%s), %s), %s)", scores, keys, x.name), y
}

func randomNetwork(seed uint64, maxHeight int) string {
	g := &network{Rand: rand.New(rand.NewPCG(seed, 0))}
	x := activation{"%x", 1 + g.IntN(4), 1 + g.IntN(maxHeight), 1 + g.IntN(5)}
	g.params, g.values = []string{fmt.Sprintf("%%x: Tensor[(n, %d, %d, %d), float32]", x.c, x.h, x.w)}, []activation{x}
	for i := range 3 + g.IntN(10) {
		recent := g.values[max(len(g.values)-2, 0):]
		expression, y := g.layer(recent[g.IntN(len(recent))])
		y.name = fmt.Sprintf("%%v%d", i)
		g.body, g.values = append(g.body, fmt.Sprintf("  let %s = %s;\n", y.name, expression)), append(g.values, y)
	}
	last := len(g.values) - 1
	return fmt.Sprintf("def @main(%s) {\n%s  (%s, %s)\n}",
		strings.Join(g.params, ", "), strings.Join(g.body, ""), g.values[last].name, g.values[g.IntN(last)].name)
}

func TestRandomNetworks(t *testing.T) {
	for seed := range *networks {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source := randomNetwork(seed, 5)
			t.Log(source)
			m := parse(t, []byte(source))
			require.NoError(t, passes.Run(m, hostConfig(t), passes.Lower))
			requireEquivalent(t, []byte(source), m.String(), passes.Config{})
		})
	}
}

var networks = flag.Uint64("networks", 60, "how many random networks to check")
