package cu

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/tenon/tenon/internal/native"
)

var nvrtc = &library{Library: toolkitLibrary("NVRTC", "TENON_CUDA_NVRTC",
	fileNames{"libnvrtc.so.%d", "nvrtc64_%d0_0.dll"}, fileNames{"libnvrtc-builtins.so.%d.*", "nvrtc-builtins64_%d*.dll"})}

var (
	nvrtcVersion              = nvrtc.declare("nvrtcVersion", "int*, int*")
	nvrtcGetNumSupportedArchs = nvrtc.declare("nvrtcGetNumSupportedArchs", "int*")
	nvrtcGetSupportedArchs    = nvrtc.declare("nvrtcGetSupportedArchs", "int*")
	nvrtcGetPTXSize           = nvrtc.declare("nvrtcGetPTXSize", "nvrtcProgram, size_t*")
	nvrtcGetPTX               = nvrtc.declare("nvrtcGetPTX", "nvrtcProgram, char*")
	nvrtcGetErrorString       = nvrtc.declare("nvrtcGetErrorString", "nvrtcResult")
	nvrtcCreateProgram        = nvrtc.declare("nvrtcCreateProgram", "nvrtcProgram*, const char*, const char*, int, const char* const*, const char* const*")
	nvrtcDestroyProgram       = nvrtc.declare("nvrtcDestroyProgram", "nvrtcProgram*")
	nvrtcCompileProgram       = nvrtc.declare("nvrtcCompileProgram", "nvrtcProgram, int, const char* const*")
	nvrtcGetProgramLogSize    = nvrtc.declare("nvrtcGetProgramLogSize", "nvrtcProgram, size_t*")
	nvrtcGetProgramLog        = nvrtc.declare("nvrtcGetProgramLog", "nvrtcProgram, char*")
	nvrtcGetCUBINSize         = nvrtc.declare("nvrtcGetCUBINSize", "nvrtcProgram, size_t*")
	nvrtcGetCUBIN             = nvrtc.declare("nvrtcGetCUBIN", "nvrtcProgram, char*")
)

func init() {
	nvrtc.describe = func(code int32) string { return native.String(nvrtcGetErrorString.CallWords(uintptr(code))) }
	nvrtc.Accept = suitsSomeCard
}

// A Compiler is what the loaded NVRTC says of itself.
type Compiler struct {
	Version Version
	Knows   []int // The compute capabilities that it compiles for, in rising order.
}

// LoadCompiler loads NVRTC. Of several that are installed, it takes the first that suits the driver and one of its cards.
func LoadCompiler() (Compiler, error) {
	if err := nvrtc.Load(); err != nil {
		return Compiler{}, err
	}
	return describeCompiler()
}

func describeCompiler() (Compiler, error) {
	var major, minor, count int32
	err := errors.Join(
		nvrtcVersion.callWithPointers(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))),
		nvrtcGetNumSupportedArchs.callWithPointers(uintptr(unsafe.Pointer(&count))))
	if err != nil {
		return Compiler{}, err
	}
	known := make([]int32, count+1) // One more, so that there is a first.
	err = nvrtcGetSupportedArchs.callWithPointers(uintptr(unsafe.Pointer(&known[0])))
	c := Compiler{Version: Version{int(major), int(minor)}}
	for _, capability := range known[:count] {
		c.Knows = append(c.Knows, int(capability))
	}
	return c, err
}

// suitsSomeCard returns an error if the NVRTC in hand can compile for none of the driver's cards.
func suitsSomeCard() error {
	c, err := describeCompiler()
	if err != nil {
		return err
	}
	var refusal error
	driver, cards := cards()
	for _, capability := range cards {
		if _, refusal = c.TargetFor(capability, driver); refusal == nil {
			break
		}
	}
	return refusal
}

// cards returns the driver's version and the compute capability of each of its devices, as far as it will say.
func cards() (driver Version, capabilities []int) {
	driver, err := Init()
	if err != nil {
		return driver, nil
	}
	count, _ := DeviceCount()
	for ordinal := range count {
		device, _ := DeviceAt(ordinal)
		if capability, err := device.Capability(); err == nil {
			capabilities = append(capabilities, capability)
		}
	}
	return driver, capabilities
}

// Compile returns an image of source that [LoadModule] takes. [LoadCompiler] must have succeeded.
func Compile(source string, target Target) ([]byte, error) {
	var program uintptr
	err := nvrtcCreateProgram.callWithPointers(uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(cString(source))), uintptr(unsafe.Pointer(cString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = nvrtcDestroyProgram.callWithPointers(uintptr(unsafe.Pointer(&program))) }()

	options := []*byte{cString("--gpu-architecture=" + target.String()), cString("--std=c++17"), cString("--disable-warnings")}
	err = nvrtcCompileProgram.callWithPointers(program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0])))
	runtime.KeepAlive(options)
	if err != nil {
		log, _ := fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)
		return nil, fmt.Errorf("compiling for %v: %w\n%s", target, err, strings.TrimRight(string(log), "\n\x00"))
	}
	if target.PTX {
		return fetch(program, nvrtcGetPTXSize, nvrtcGetPTX)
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
