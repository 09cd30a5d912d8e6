package cu

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/tenon/tenon/internal/native"
)

var nvrtc = &library{Library: native.Library{
	Title: "NVRTC", Variable: "TENON_CUDA_NVRTC",
	Files: inToolkit(onSystem([]string{"libnvrtc.so.13", "libnvrtc.so.12"}, []string{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll"})),
}}

var (
	nvrtcVersion           = nvrtc.declare("nvrtcVersion", "int*, int*")
	nvrtcGetErrorString    = nvrtc.declare("nvrtcGetErrorString", "nvrtcResult")
	nvrtcCreateProgram     = nvrtc.declare("nvrtcCreateProgram", "nvrtcProgram*, const char*, const char*, int, const char* const*, const char* const*")
	nvrtcDestroyProgram    = nvrtc.declare("nvrtcDestroyProgram", "nvrtcProgram*")
	nvrtcCompileProgram    = nvrtc.declare("nvrtcCompileProgram", "nvrtcProgram, int, const char* const*")
	nvrtcGetProgramLogSize = nvrtc.declare("nvrtcGetProgramLogSize", "nvrtcProgram, size_t*")
	nvrtcGetProgramLog     = nvrtc.declare("nvrtcGetProgramLog", "nvrtcProgram, char*")
	nvrtcGetCUBINSize      = nvrtc.declare("nvrtcGetCUBINSize", "nvrtcProgram, size_t*")
	nvrtcGetCUBIN          = nvrtc.declare("nvrtcGetCUBIN", "nvrtcProgram, char*")
)

func init() {
	nvrtc.describe = func(code int32) string { return native.String(nvrtcGetErrorString.CallWords(uintptr(code))) }
}

// CompilerVersion loads NVRTC, and returns its version.
func CompilerVersion() (string, error) {
	if err := nvrtc.Load(); err != nil {
		return "", err
	}
	var major, minor int32
	err := nvrtcVersion.callWithPointers(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	return fmt.Sprintf("%d.%d", major, minor), err
}

// Compile returns the machine code of source for an architecture such as "sm_90". Unlike PTX,
// that loads under a driver older than the compiler. [CompilerVersion] must have succeeded.
func Compile(source, architecture string) ([]byte, error) {
	var program uintptr
	err := nvrtcCreateProgram.callWithPointers(uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(cString(source))), uintptr(unsafe.Pointer(cString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = nvrtcDestroyProgram.callWithPointers(uintptr(unsafe.Pointer(&program))) }()

	options := []*byte{cString("--gpu-architecture=" + architecture), cString("--std=c++17"), cString("--disable-warnings")}
	err = nvrtcCompileProgram.callWithPointers(program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0])))
	runtime.KeepAlive(options)
	if err != nil {
		log, _ := fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)
		return nil, fmt.Errorf("compiling for %s: %w\n%s", architecture, err, strings.TrimRight(string(log), "\n\x00"))
	}
	return fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
}

// fetch asks a program for the size of something, and then for its bytes.
func fetch(program uintptr, size, content proc) ([]byte, error) {
	var n uintptr
	if err := size.callWithPointers(program, uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, err
	}
	bytes := make([]byte, n)
	return bytes, content.callWithPointers(program, uintptr(unsafe.Pointer(unsafe.SliceData(bytes))))
}
