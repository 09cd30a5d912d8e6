package nccl

import (
	"fmt"

	"github.com/tenon/tenon/internal/native"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const variable = "TENON_NCCL"

var (
	library = &native.Library{Title: "NCCL 2.23 or later", Variable: variable, Files: native.Named("libnccl.so.2")}

	ncclGetErrorString = library.Declare("ncclGetErrorString", "ncclResult_t")
	ncclGetUniqueID    = library.Declare("ncclGetUniqueId", "ncclUniqueId*")
	// Unlike ncclCommInitRank, this takes its id by pointer, which is passed alike on every processor.
	ncclCommInitRankScalable = library.Declare("ncclCommInitRankScalable", "ncclComm_t*, int, int, int, ncclUniqueId*, ncclConfig_t*")
	ncclCommGetAsyncError    = library.Declare("ncclCommGetAsyncError", "ncclComm_t, ncclResult_t*")
	ncclCommAbort            = library.Declare("ncclCommAbort", "ncclComm_t")

	ncclAllReduce     = library.Declare("ncclAllReduce", "const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, cudaStream_t")
	ncclReduceScatter = library.Declare("ncclReduceScatter", "const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, cudaStream_t")
	ncclAllGather     = library.Declare("ncclAllGather", "const void*, void*, size_t, ncclDataType_t, ncclComm_t, cudaStream_t")
	ncclBroadcast     = library.Declare("ncclBroadcast", "const void*, void*, size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t")
)

const uniqueIDBytes = 128

// A constant is a value of one of NCCL's enumerations.
type constant struct {
	name  string
	value uintptr
}

var (
	dtypes = map[tensor.DType]constant{
		tensor.Int8: {"ncclInt8", 0}, tensor.Uint8: {"ncclUint8", 1},
		tensor.Int32: {"ncclInt32", 2}, tensor.Uint32: {"ncclUint32", 3},
		tensor.Int64: {"ncclInt64", 4}, tensor.Uint64: {"ncclUint64", 5},
		tensor.Float16: {"ncclFloat16", 6}, tensor.Float32: {"ncclFloat32", 7},
		tensor.Float64: {"ncclFloat64", 8}, tensor.BFloat16: {"ncclBfloat16", 9},
	}
	reducers = map[kernel.Reducer]constant{
		kernel.Sum: {"ncclSum", 0}, kernel.Product: {"ncclProd", 1}, kernel.Maximum: {"ncclMax", 2}, kernel.Minimum: {"ncclMin", 3},
	}
)

// check turns an ncclResult_t into an error.
func check(what string, result uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	return fmt.Errorf("NCCL: %s: %s", what, native.String(ncclGetErrorString.Call(result)))
}
