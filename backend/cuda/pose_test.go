//go:build linux && (amd64 || arm64)

package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/selftest"
	"github.com/tenon/tenon/kernel"
)

// A process loads the driver and NVRTC once, so each system that the stand-in poses as gets a process of its own.

const posedTrial = "TENON_TEST_POSED_TRIAL"

// TestInAPosedProcess opens a device, runs one kernel, and prints what happens.
func TestInAPosedProcess(t *testing.T) {
	tr, posed := map[string]trial{"product": matMulTrial(20, 16, 16), "halves": matMulTrial(20, 16, 16).in(f16)}[os.Getenv(posedTrial)]
	if !posed {
		t.Skip("other tests start this one")
	}
	launches := counter(t, "launches")
	d, err := backend.Open("cuda", backend.Options{})
	if err != nil {
		fmt.Println("refused at Open:", err)
		return
	}
	defer d.Close()
	fmt.Println("opened:", d.Describe().Features)
	tr.call, err = tr.kernel.Broadcast(tr.call)
	require.NoError(t, err)
	tr.launch, err = d.Bind(tr.kernel, tr.call)
	if err != nil {
		fmt.Println("refused at Bind:", err)
		return
	}
	fmt.Printf("bound %v, with checks: %v\n", tr.launch, launches() > 0)
	tr.check(t, d.(*device))
}

// pose returns what that test prints, with some more variables in its environment.
func pose(t *testing.T, trial string, environment ...string) string {
	t.Helper()
	counter(t, "launches")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestInAPosedProcess$")
	cmd.Env = slices.Concat(os.Environ(), []string{posedTrial + "=" + trial, "TENON_CUDA_CACHE=" + t.TempDir()}, environment)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "TENON_STANDIN_NVRTC=") })
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

// withPipsNVRTC returns the environment of a Python that has these major versions of NVRTC, and nothing else does.
func withPipsNVRTC(t *testing.T, majors ...int) []string {
	t.Helper()
	counter(t, "launches")
	standIn, err := os.ReadFile(os.Getenv("TENON_CUDA_DRIVER"))
	require.NoError(t, err)
	prefix := t.TempDir()
	for _, major := range majors {
		folder := filepath.Join(prefix, "lib/python3.12/site-packages/nvidia", fmt.Sprint("cu", major), "lib")
		require.NoError(t, os.MkdirAll(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint("libnvrtc.so.", major)), standIn, 0o600))
	}
	return []string{"TENON_CUDA_NVRTC=", "CUDA_PATH=", "CUDA_HOME=", "VIRTUAL_ENV=" + prefix}
}

func skipIfTheLoaderHasNVRTC(t *testing.T) {
	t.Helper()
	for _, name := range []string{"libnvrtc.so.12", "libnvrtc.so.13"} {
		if _, err := purego.Dlopen(name, purego.RTLD_LAZY); err == nil {
			t.Skip("a real NVRTC is installed, and would be found first")
		}
	}
}

func TestAnOldDriverGetsAnOldCompiler(t *testing.T) {
	skipIfTheLoaderHasNVRTC(t)
	both := withPipsNVRTC(t, 12, 13)
	assert.Contains(t, pose(t, "product", append(both, "TENON_STANDIN_DRIVER=12020")...), "opened: sm_90, CUDA 12.2, NVRTC 12.4\nbound matmul")

	onlyNew := withPipsNVRTC(t, 13)
	file, _ := filepath.Glob(strings.TrimPrefix(onlyNew[3], "VIRTUAL_ENV=") + "/lib/*/*/nvidia/*/lib/*")
	assert.Regexp(t, "refused at Open: .*cannot load what NVRTC 13.0 compiles: update the driver, or install NVRTC 12.8",
		pose(t, "product", "TENON_CUDA_NVRTC="+file[0], "TENON_STANDIN_DRIVER=12080"))
	assert.Regexp(t, "refused at Open: .*supports CUDA 11.8, and 12 or later is needed", pose(t, "product", "TENON_STANDIN_DRIVER=11080"))
}

func TestAnUnknownCardGetsPTX(t *testing.T) {
	skipIfTheLoaderHasNVRTC(t)
	old := append(withPipsNVRTC(t, 12), "TENON_STANDIN_CARD=120")
	assert.Contains(t, pose(t, "product", old...), "opened: sm_120, CUDA 13.0, NVRTC 12.4 for compute_90\nbound matmul")
	assert.Regexp(t, "refused at Open: .*does not know cards of compute capability 12.0.*update the driver",
		pose(t, "product", append(old, "TENON_STANDIN_DRIVER=12020")...))
	assert.Regexp(t, "refused at Open: .*7.5 or later is needed", pose(t, "product", "TENON_STANDIN_CARD=61"))
}

func TestAVerdictIsReachedOnce(t *testing.T) {
	cache := "TENON_CUDA_CACHE=" + t.TempDir()
	assert.Contains(t, pose(t, "product", cache), "with checks: true")
	assert.Contains(t, pose(t, "product", cache), "with checks: false")
	assert.Contains(t, pose(t, "product", cache, "TENON_STANDIN_DRIVER=13010"), "with checks: true")
}

func TestABrokenPlainKernelIsAnError(t *testing.T) {
	cache := "TENON_CUDA_CACHE=" + t.TempDir()
	assert.Regexp(t, `refused at Bind: the kernel matmul/gem.\(float32 float32\) is wrong on the stand-in`,
		pose(t, "product", cache, "TENON_STANDIN_BROKEN=gem"))
	assert.Contains(t, pose(t, "product", cache), "bound matmul", "the failure is not remembered")
}

func TestABrokenFastPathIsReplacedVisibly(t *testing.T) {
	assert.Contains(t, pose(t, "halves"), "bound matmul mma")
	cache := "TENON_CUDA_CACHE=" + t.TempDir()
	for _, broken := range []string{"mma", "nothing"} { // The second process reads the verdict of the first.
		output := pose(t, "halves", cache, "TENON_STANDIN_BROKEN="+broken)
		assert.Regexp(t, "WARN .*a plainer one takes its place.*mma", output)
		assert.Contains(t, output, "bound matmul")
		assert.NotContains(t, output, "bound matmul mma")
	}
}

// This needs no driver.
func TestEveryClaimOfTheSelfTestCanBeProved(t *testing.T) {
	options := gen.Options{Processors: 132, Capability: 90, Forced: plain}
	seen := map[claim]bool{}
	for _, c := range selftest.Cases() {
		plan, err := gen.New(c.Kernel, c.Call, options)
		if err != nil {
			continue
		}
		for _, one := range claimsOf(c.Kernel, plan) {
			one.dtypes = "" // So that it falls back on any.
			if !seen[one] {
				assert.NotEmpty(t, casesFor(one, options), "%v", one)
			}
			seen[one] = true
		}
	}
	for op := kernel.Neg; op <= kernel.Select; op++ {
		assert.True(t, seen[claim{family: "map", path: plain, op: op}], "%v has no case", op)
	}
}
