package cu

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/nativetest"
)

// checkHeader also confirms that each function is the version that the header chooses.
func checkHeader(t *testing.T, l *library, header string, values map[string]uintptr) {
	var claims []string
	for _, s := range l.Symbols {
		if s != cuEventElapsedTime.Symbol { // Drivers before 12.8 lack its second version.
			claims = append(claims, fmt.Sprintf("SYMBOL(%s) == %q", strings.TrimSuffix(s.Name, "_v2"), s.Name))
		}
	}
	for expression, ours := range values {
		claims = append(claims, fmt.Sprint(expression, " == ", ours))
	}
	nativetest.Check(t, "TENON_CUDA_HEADERS", header, &l.Library, claims)
}

func TestAgainstTheHeaders(t *testing.T) {
	checkHeader(t, nvrtc, "nvrtc.h", nil)
	checkHeader(t, cublas, "cublas_v2.h", map[string]uintptr{"CUBLAS_OP_N": operationNone, "CUBLAS_OP_T": operationTranspose})

	var config launchConfig
	var attribute launchAttribute
	checkHeader(t, driver, "cuda.h", map[string]uintptr{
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
	})
}

func TestACompileErrorCarriesTheLog(t *testing.T) {
	if os.Getenv("TENON_CUDA_NVRTC") == "" {
		t.Skip("TENON_CUDA_NVRTC is not set: run make test-cuda")
	}
	_, err := LoadCompiler()
	require.NoError(t, err)
	_, err = Compile("int x = undeclared;", Target{Capability: 90})
	assert.ErrorContains(t, err, "undeclared")
}
