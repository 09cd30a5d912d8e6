package gen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// matrixInstructions holds the machine instruction that multiplies each dtype.
var matrixInstructions = map[tensor.DType]string{
	tensor.Float16:  "HMMA.16816.F32 ",
	tensor.BFloat16: "HMMA.16816.F32.BF16",
	tensor.Float32:  "HMMA.1688.F32.TF32",
}

// A sample is a call on tensor cores, with the options to plan it.
type sample struct {
	kernel  *kernel.Kernel
	call    kernel.Call
	options Options
}

// productSample gives a product an epilogue as heavy as a transformer's: a bias, an error function and a residual.
func productSample(f kernel.Family, d tensor.DType, t Tiling, data, weights, result kernel.Layout) sample {
	k := &kernel.Kernel{Family: f, Operands: []tensor.DType{d, d, d, d}, Value: d, Epilogue: kernel.Expr{
		{Op: kernel.Value, DType: d},
		{Op: kernel.Load, DType: d, Args: [3]int{2}},
		{Op: kernel.Add, DType: d, Args: [3]int{0, 1}},
		{Op: kernel.Erf, DType: d, Args: [3]int{2}},
		{Op: kernel.Load, DType: d, Args: [3]int{3}},
		{Op: kernel.Add, DType: d, Args: [3]int{3, 4}},
	}}
	bias := kernel.Dense(result.Shape[len(result.Shape)-1])
	return sample{k, kernel.Call{Operands: []kernel.Layout{data, weights, bias, result}, Result: result}, Options{Method: Method{Tiling: t}}}
}

func attentionSample(d tensor.DType, heads, depth int) sample {
	f := kernel.Attention{Scale: 0.1, Masked: true, ZeroNaN: true, RoundFactors: true}
	x := kernel.Dense(heads, 512, depth)
	k := &kernel.Kernel{Family: f, Operands: []tensor.DType{d, d, d, d}, Value: d}
	return sample{kernel: k, call: kernel.Call{Operands: []kernel.Layout{x, x, x, kernel.Dense(512, 512)}, Result: x}}
}

// samples returns every tiling and every size of head. Bfloat16 differs from float16 only in one
// instruction, so it gets the largest of each.
func samples() map[string]sample {
	all := map[string]sample{}
	rows := kernel.Dense(512, 768)
	image := kernel.Dense(8, 28, 28, 128)
	matMul := kernel.MatMul{RoundFactors: true}
	conv := kernel.Conv{
		Strides: []int{1, 1}, Dilations: []int{1, 1}, Pads: []int{1, 1, 1, 1}, Groups: 1, Packing: kernel.Panels, RoundFactors: true,
	}
	for d := range matrixInstructions {
		for i, t := range MMATilings(d) {
			if d == tensor.BFloat16 && i > 0 {
				break
			}
			all[fmt.Sprint(d, " conv ", t)] = productSample(conv, d, t, image, kernel.Dense(1, 8, 3, 3, 128, 16), image)
			transposed := kernel.Layout{Shape: []int{768, 768}, Strides: []int{1, 768}}
			all[fmt.Sprint(d, " matmul ", t)] = productSample(matMul, d, t, rows, transposed, rows)
		}
		for _, depth := range paddedHeads {
			if depth*d.Size() <= maxHeadBytes && (d != tensor.BFloat16 || depth == maxWidth) {
				all[fmt.Sprint(d, " attention ", depth)] = attentionSample(d, 1, depth)
			}
		}
	}
	all["float16 attention in two bands"] = attentionSample(tensor.Float16, 100, 64)
	return all
}

// disassemble returns the machine code that the real NVRTC makes of a source.
func disassemble(t *testing.T, source string, capability int) string {
	image, err := cu.Compile(source, cu.Target{Capability: capability})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "kernel.cubin")
	require.NoError(t, os.WriteFile(path, image, 0o600))
	text, err := exec.CommandContext(t.Context(), os.Getenv("TENON_CUDA_NVDISASM"), "--print-code", path).CombinedOutput()
	require.NoError(t, err, "%s", text)
	return string(text)
}

func TestMachineCodeUsesTensorCoresAndSpillsNothing(t *testing.T) {
	if os.Getenv("TENON_CUDA_NVDISASM") == "" {
		t.Skip("TENON_CUDA_NVDISASM is not set: run make test-cuda")
	}
	_, err := cu.LoadCompiler()
	require.NoError(t, err)
	localMemory := regexp.MustCompile(`\b(STL|LDL)\b.*`)
	for name, s := range samples() {
		for _, capability := range []int{80, 90} {
			t.Run(fmt.Sprint(name, " sm_", capability), func(t *testing.T) {
				t.Parallel()
				call, err := s.kernel.Broadcast(s.call)
				require.NoError(t, err)
				options := s.options
				options.Processors, options.Capability = 108, capability
				plan, err := New(s.kernel, call, options)
				require.NoError(t, err)

				code := disassemble(t, plan.Steps[0].Source, capability)
				for _, instruction := range []string{matrixInstructions[s.kernel.Value], "LDSM", "LDGSTS"} {
					assert.Positive(t, strings.Count(code, instruction), instruction)
				}
				assert.Empty(t, localMemory.FindAllString(code, 3), "it spills registers")
			})
		}
	}
}
