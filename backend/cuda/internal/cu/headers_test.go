package cu

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/native"
	"github.com/tenon/tenon/internal/testing/nativetest"
	"github.com/tenon/tenon/tensor"
)

// checkHeader also confirms that each function is the version that the header chooses.
func checkHeader(t *testing.T, l *library, header string, values map[string]uintptr) {
	var claims []string
	// The header of CUDA 13 declares this version only for the driver's own build.
	declared := &native.Library{Symbols: slices.DeleteFunc(slices.Clone(l.Symbols), func(s *native.Symbol) bool { return s == cuStreamGetCaptureInfo.Symbol })}
	for _, s := range declared.Symbols {
		if s != cuEventElapsedTime.Symbol { // Drivers before 12.8 lack its second version.
			claims = append(claims, fmt.Sprintf("SYMBOL(%s) == %q", strings.TrimSuffix(s.Name, "_v2"), s.Name))
		}
	}
	for expression, ours := range values {
		claims = append(claims, fmt.Sprint(expression, " == ", ours))
	}
	nativetest.Check(t, "TENON_CUDA_HEADERS", header, declared, claims)
}

func TestAgainstTheHeaders(t *testing.T) {
	checkHeader(t, nvrtc, "nvrtc.h", nil)
	checkHeader(t, cublas, "cublas_v2.h", map[string]uintptr{"CUBLAS_OP_N": operationNone, "CUBLAS_OP_T": operationTranspose})

	var config launchConfig
	var attribute launchAttribute
	var node kernelNodeParams
	checkHeader(t, driver, "cuda.h", map[string]uintptr{
		"CUDA_ERROR_INVALID_VALUE":                              errorInvalidValue,
		"CUDA_ERROR_OUT_OF_MEMORY":                              ErrorOutOfMemory,
		"CUDA_ERROR_NOT_READY":                                  errorNotReady,
		"CU_DEVICE_ATTRIBUTE_CLOCK_RATE":                        uintptr(ClockKilohertz),
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":              uintptr(Multiprocessors),
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR":          uintptr(CapabilityMajor),
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR":          uintptr(CapabilityMinor),
		"CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE":                     uintptr(CacheBytes),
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

		"sizeof(CUDA_KERNEL_NODE_PARAMS)":                   unsafe.Sizeof(node),
		"offsetof(CUDA_KERNEL_NODE_PARAMS, func)":           unsafe.Offsetof(node.function),
		"offsetof(CUDA_KERNEL_NODE_PARAMS, gridDimX)":       unsafe.Offsetof(node.grid),
		"offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX)":      unsafe.Offsetof(node.block),
		"offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes)": unsafe.Offsetof(node.sharedBytes),
		"offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams)":   unsafe.Offsetof(node.arguments),
	})
}

func TestLtAgainstItsHeader(t *testing.T) {
	var algorithm LtAlgorithm
	checkHeader(t, cublasLt, "cublasLt.h", map[string]uintptr{
		"CUDA_R_32F":                                  dataTypes[tensor.Float32],
		"CUDA_R_16F":                                  dataTypes[tensor.Float16],
		"CUDA_R_16BF":                                 dataTypes[tensor.BFloat16],
		"CUBLAS_COMPUTE_32F":                          computeFloat32,
		"CUBLAS_COMPUTE_32F_FAST_TF32":                computeTF32,
		"CUBLASLT_MATMUL_DESC_TRANSA":                 descTransposeA,
		"CUBLASLT_MATMUL_DESC_TRANSB":                 descTransposeB,
		"CUBLASLT_MATMUL_DESC_EPILOGUE":               descEpilogue,
		"CUBLASLT_MATMUL_DESC_BIAS_POINTER":           descBias,
		"CUBLASLT_EPILOGUE_BIAS":                      epilogueBias,
		"CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT":          layoutBatches,
		"CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET": layoutBatchStride,
		"CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES":    preferWorkspace,
		"CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK":  preferReductions,
		"CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES":  preferAlignmentA,
		"CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES":  preferAlignmentB,
		"CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES":  preferAlignmentC,
		"CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES":  preferAlignmentD,
		"CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE":      reduceInFloat32,

		"sizeof(cublasLtMatmulHeuristicResult_t)":                  unsafe.Sizeof(algorithm),
		"offsetof(cublasLtMatmulHeuristicResult_t, algo)":          unsafe.Offsetof(algorithm.algorithm),
		"offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize)": unsafe.Offsetof(algorithm.workspace),
		"offsetof(cublasLtMatmulHeuristicResult_t, state)":         unsafe.Offsetof(algorithm.status),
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
