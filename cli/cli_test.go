package cli

import (
	"bytes"
	"errors"
	"flag"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tenon": Main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("..", "testdata", "cli"),
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status, "vector": vector, "squeezer": squeezer, "pixel": pixel, "adder": adder, "lookup": lookup},
	})
}

// status N command... runs a command that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], exit)
	}
}

// vector FILE NAME x... writes a file of one float32 vector.
func vector(ts *testscript.TestScript, _ bool, args []string) {
	var elements []float32
	for _, text := range args[2:] {
		x, err := strconv.ParseFloat(text, 32)
		ts.Check(err)
		elements = append(elements, float32(x))
	}
	ts.Check(tensor.WriteFile(ts.MkAbs(args[0]), map[string]*tensor.Tensor{args[1]: tensor.Vector(elements...)}))
}

// squeezer FILE writes an ONNX model in which the rank of the output depends on the input's extent.
func squeezer(ts *testscript.TestScript, _ bool, args []string) {
	model := ox.File(18, "y", ox.Input("x", "float32[n]"), ox.Op("y = Squeeze(x)"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), model, 0o644))
}

// adder FILE writes a decoder that predicts the sum of its tokens, modulo 11.
func adder(ts *testscript.TestScript, _ bool, args []string) {
	model := ox.File(18, "logits,present", ox.Input("input_ids", "int64[1,n]"), ox.Input("past", "int64[1,m]"),
		ox.Weight("count", "int64[] 11"), ox.Weight("levels", "float32[2] 0 1"),
		ox.Nodes(`present = Concat(past, input_ids) axis=1
			sum = ReduceSum(present)
			next = Mod(sum, count)
			logits = OneHot(next, count, levels)`))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), model, 0o644))
}

// lookup FILE writes an encoder in which the state of token n is (n, 1).
func lookup(ts *testscript.TestScript, _ bool, args []string) {
	model := ox.File(18, "states", ox.Input("input_ids", "int64[batch,n]"),
		ox.Weight("table", "float32[6,2] 0 1  1 1  2 1  3 1  4 1  5 1"), ox.Op("states = Gather(table, input_ids)"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), model, 0o644))
}

// pixel FILE writes a PNG of one pixel, which is nearly red.
func pixel(ts *testscript.TestScript, _ bool, args []string) {
	var encoded bytes.Buffer
	ts.Check(png.Encode(&encoded, &image.RGBA{Pix: []byte{255, 51, 0, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), encoded.Bytes(), 0o644))
}
