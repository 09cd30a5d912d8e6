package cu

import (
	"bytes"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/tenon/tenon/internal/native"
)

var driver = &library{Library: native.Library{
	Title: "the NVIDIA driver", Variable: "TENON_CUDA_DRIVER",
	Files: native.Named(fileNames{"libcuda.so.1", "nvcuda.dll"}.on(runtime.GOOS)),
}}

var (
	cuInit                    = driver.declare("cuInit", "unsigned")
	cuDriverGetVersion        = driver.declare("cuDriverGetVersion", "int*")
	cuGetErrorString          = driver.declare("cuGetErrorString", "CUresult, const char**")
	cuDeviceGetCount          = driver.declare("cuDeviceGetCount", "int*")
	cuDeviceGet               = driver.declare("cuDeviceGet", "CUdevice*, int")
	cuDeviceGetName           = driver.declare("cuDeviceGetName", "char*, int, CUdevice")
	cuDeviceGetAttribute      = driver.declare("cuDeviceGetAttribute", "int*, CUdevice_attribute, CUdevice")
	cuDeviceTotalMem          = driver.declare("cuDeviceTotalMem_v2", "size_t*, CUdevice")
	cuDevicePrimaryCtxRetain  = driver.declare("cuDevicePrimaryCtxRetain", "CUcontext*, CUdevice")
	cuDevicePrimaryCtxRelease = driver.declare("cuDevicePrimaryCtxRelease_v2", "CUdevice")
	cuCtxPushCurrent          = driver.declare("cuCtxPushCurrent_v2", "CUcontext")
	cuCtxPopCurrent           = driver.declare("cuCtxPopCurrent_v2", "CUcontext*")
	cuCtxSynchronize          = driver.declare("cuCtxSynchronize", "void")
	cuMemAlloc                = driver.declare("cuMemAlloc_v2", "CUdeviceptr*, size_t")
	cuMemFree                 = driver.declare("cuMemFree_v2", "CUdeviceptr")
	cuMemHostAlloc            = driver.declare("cuMemHostAlloc", "void**, size_t, unsigned")
	cuMemFreeHost             = driver.declare("cuMemFreeHost", "void*")
	cuModuleLoadData          = driver.declare("cuModuleLoadData", "CUmodule*, const void*")
	cuModuleGetFunction       = driver.declare("cuModuleGetFunction", "CUfunction*, CUmodule, const char*")
	cuModuleUnload            = driver.declare("cuModuleUnload", "CUmodule")
)

func init() {
	driver.describe = func(code int32) string {
		var text uintptr
		if code == errorInvalidValue || cuGetErrorString.callWithPointers(uintptr(code), uintptr(unsafe.Pointer(&text))) != nil {
			return "invalid argument" // Which is also how cuGetErrorString fails.
		}
		return native.String(text)
	}
}

// The codes of a driver's [Error] that callers tell apart.
const (
	errorInvalidValue = 1
	ErrorOutOfMemory  = 2
	errorNotReady     = 600
)

// An Attribute is a fact about a device.
type Attribute int

// The attributes.
const (
	ClockKilohertz  Attribute = 13
	Multiprocessors Attribute = 16
	CacheBytes      Attribute = 38
	CapabilityMajor Attribute = 75
	CapabilityMinor Attribute = 76
)

const hostAllocDeviceMap = 2

// A Device is a GPU.
type Device int32

// A Context owns a device's memory, modules and streams.
type Context uintptr

// A Module is loaded machine code.
type Module uintptr

// A Function is a kernel in a module.
type Function uintptr

// Init loads the driver, and returns the version of CUDA that it supports.
func Init() (Version, error) {
	if err := driver.Load(); err != nil {
		return Version{}, err
	}
	if err := cuInit.call(0); err != nil {
		return Version{}, fmt.Errorf("%s did not start: %w", driver.Title, err)
	}
	number, err := get[int32](cuDriverGetVersion)
	version := Version{int(number) / 1000, int(number) % 1000 / 10}
	if err == nil && version.Major < oldestMajor {
		err = fmt.Errorf("%s supports CUDA %v, and %d or later is needed: update it", driver.Title, version, oldestMajor)
	}
	return version, err
}

// DeviceCount returns the number of devices.
func DeviceCount() (int, error) {
	n, err := get[int32](cuDeviceGetCount)
	return int(n), err
}

// DeviceAt returns the device with the given ordinal.
func DeviceAt(ordinal int) (Device, error) { return get[Device](cuDeviceGet, uintptr(ordinal)) }

// Name returns the name of d's model.
func (d Device) Name() (string, error) {
	name, err := get[[256]byte](cuDeviceGetName, 255, uintptr(d))
	return string(name[:bytes.IndexByte(name[:], 0)]), err
}

// Attribute returns one fact about d.
func (d Device) Attribute(a Attribute) (int, error) {
	v, err := get[int32](cuDeviceGetAttribute, uintptr(a), uintptr(d))
	return int(v), err
}

// Capability returns d's compute capability, such as 86 for 8.6.
func (d Device) Capability() (int, error) {
	major, err := d.Attribute(CapabilityMajor)
	if err != nil {
		return 0, err
	}
	minor, err := d.Attribute(CapabilityMinor)
	return 10*major + minor, err
}

// Memory returns the bytes that d has.
func (d Device) Memory() (int64, error) { return get[int64](cuDeviceTotalMem, uintptr(d)) }

// Retain returns the context that all users of d in this process share.
func (d Device) Retain() (Context, error) { return get[Context](cuDevicePrimaryCtxRetain, uintptr(d)) }

// Release undoes [Device.Retain].
func (d Device) Release() error { return cuDevicePrimaryCtxRelease.call(uintptr(d)) }

// popped is where the driver puts a context that nobody reads.
var popped Context

// Do calls f with c current. The driver keeps the current context with the thread, so the
// goroutine stays on its thread meanwhile, and leaves it as it was. All that follows in this
// package is called from such a function.
func (c Context) Do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cuCtxPushCurrent.call(uintptr(c)); err != nil {
		return err
	}
	defer cuCtxPopCurrent.CallWords(uintptr(unsafe.Pointer(&popped)))
	return f()
}

// Synchronize waits for all work in the context.
func Synchronize() error { return cuCtxSynchronize.call() }

// AllocAlignment divides every address from [Alloc].
const AllocAlignment = 256

// Alloc returns the address of new device memory.
func Alloc(size int) (uint64, error) { return get[uint64](cuMemAlloc, uintptr(size)) }

// Free undoes [Alloc].
func Free(addr uint64) error { return cuMemFree.call(uintptr(addr)) }

// Pinned is host memory that the device can reach, at the same address.
type Pinned []byte

// AllocPinned returns new pinned memory.
func AllocPinned(size int) (Pinned, error) {
	p, err := get[*byte](cuMemHostAlloc, uintptr(size), hostAllocDeviceMap)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(p, size), nil
}

// Addr returns the address of p's first byte.
func (p Pinned) Addr() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p))) }

// Free undoes [AllocPinned].
func (p Pinned) Free() error { return cuMemFreeHost.call(p.Addr()) }

// LoadModule loads what [Compile] made.
func LoadModule(image []byte) (m Module, err error) {
	err = cuModuleLoadData.callWithPointers(uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&image[0])))
	return m, err
}

// Function finds a kernel in m.
func (m Module) Function(name string) (f Function, err error) {
	err = cuModuleGetFunction.callWithPointers(uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return f, err
}

// Unload undoes [LoadModule].
func (m Module) Unload() error { return cuModuleUnload.call(uintptr(m)) }
