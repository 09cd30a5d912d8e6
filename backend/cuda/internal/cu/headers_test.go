package cu

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const preamble = `
#include <cuda.h>
#include <nvrtc.h>
#include <cublas_v2.h>
#include <cstddef>
#include <string_view>
#include <type_traits>
#define QUOTE(x) #x
#define SYMBOL(x) std::string_view(QUOTE(x))

// A call passes each argument in an integer register or its stack slot, and reads one back.
template <class T> constexpr bool word = std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>;
template <class R, class... A> constexpr bool callable(R (*)(A...)) { return word<R> && (word<A> && ...); }
template <class R, class... A> void (*params(R (*)(A...)))(A...);
`

// The C++ compiler checks each declaration, constant and struct against the real headers.
func TestAgainstTheHeaders(t *testing.T) {
	include := os.Getenv("TENON_CUDA_HEADERS")
	if include == "" {
		t.Skip("TENON_CUDA_HEADERS is not set: run make test-cuda")
	}
	var source strings.Builder
	source.WriteString(preamble)
	claim := func(format string, args ...any) { fmt.Fprintf(&source, "static_assert("+format+");\n", args...) }

	for _, p := range slices.Concat(driver.procs, nvrtc.procs, cublas.procs) {
		claim("std::is_same_v<decltype(params(%s)), void (*)(%s)> && callable(%[1]s)", p.name, p.params)
		if p != cuEventElapsedTime { // Drivers before 12.8 lack its second version.
			claim("SYMBOL(%s) == %q", strings.TrimSuffix(p.name, "_v2"), p.name)
		}
	}

	var config launchConfig
	var attribute launchAttribute
	for c, ours := range map[string]uintptr{
		"CUDA_ERROR_INVALID_VALUE":                              errorInvalidValue,
		"CUDA_ERROR_OUT_OF_MEMORY":                              ErrorOutOfMemory,
		"CUDA_ERROR_NOT_READY":                                  errorNotReady,
		"CU_DEVICE_ATTRIBUTE_CLOCK_RATE":                        uintptr(ClockKilohertz),
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":              uintptr(Multiprocessors),
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR":          uintptr(CapabilityMajor),
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR":          uintptr(CapabilityMinor),
		"CU_MEMHOSTALLOC_DEVICEMAP":                             hostAllocDeviceMap,
		"CU_STREAM_NON_BLOCKING":                                streamNonBlocking,
		"CU_STREAM_CAPTURE_MODE_RELAXED":                        captureModeRelaxed,
		"CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION": attributeEarlyStart,
		"CUBLAS_OP_N": operationNone,
		"CUBLAS_OP_T": operationTranspose,

		"sizeof(CUdevice)":                         unsafe.Sizeof(Device(0)),
		"sizeof(CUdeviceptr)":                      unsafe.Sizeof(uint64(0)),
		"sizeof(CUlaunchConfig)":                   unsafe.Sizeof(config),
		"offsetof(CUlaunchConfig, gridDimX)":       unsafe.Offsetof(config.grid),
		"offsetof(CUlaunchConfig, blockDimX)":      unsafe.Offsetof(config.block),
		"offsetof(CUlaunchConfig, sharedMemBytes)": unsafe.Offsetof(config.sharedBytes),
		"offsetof(CUlaunchConfig, hStream)":        unsafe.Offsetof(config.stream),
		"offsetof(CUlaunchConfig, attrs)":          unsafe.Offsetof(config.attributes),
		"offsetof(CUlaunchConfig, numAttrs)":       unsafe.Offsetof(config.count),
		"sizeof(CUlaunchAttribute)":                unsafe.Sizeof(attribute),
		"offsetof(CUlaunchAttribute, id)":          unsafe.Offsetof(attribute.id),

		"offsetof(CUlaunchAttribute, value.programmaticStreamSerializationAllowed)": unsafe.Offsetof(attribute.value),
	} {
		claim("%s == %d", c, ours)
	}

	cmd := exec.Command(cmp.Or(os.Getenv("CXX"), "c++"), "-std=c++17", "-fsyntax-only", "-isystem", include, "-x", "c++", "-")
	cmd.Stdin = strings.NewReader(source.String())
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestAMissingLibraryIsNamed(t *testing.T) {
	absent := func() *library {
		return &library{title: "the widget", variable: "TENON_TEST_WIDGET", files: []string{"libtenon-absent.so.1"}}
	}
	err := absent().load()
	require.ErrorContains(t, err, "cannot load the widget")
	require.ErrorContains(t, err, "name its file in TENON_TEST_WIDGET")

	t.Setenv("TENON_TEST_WIDGET", "libtenon-other.so")
	assert.ErrorContains(t, absent().load(), "cannot load the widget, which TENON_TEST_WIDGET names")
}

func TestACompileErrorCarriesTheLog(t *testing.T) {
	if os.Getenv("TENON_CUDA_NVRTC") == "" {
		t.Skip("TENON_CUDA_NVRTC is not set: run make test-cuda")
	}
	_, err := CompilerVersion()
	require.NoError(t, err)
	_, err = Compile("int x = undeclared;", "sm_90")
	assert.ErrorContains(t, err, "undeclared")
}
