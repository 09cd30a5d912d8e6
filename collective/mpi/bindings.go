package mpi

import (
	"fmt"
	"unsafe"

	"github.com/tenon/tenon/internal/native"
)

var (
	library = &native.Library{
		Title: "Open MPI", Variable: "TENON_MPI", Files: native.Named("libmpi.so.40", "libmpi.40.dylib", "libmpi.so"),
		Global: true, // Its plug-ins look for its symbols.
	}

	mpiInitThread    = library.Declare("MPI_Init_thread", "int*, char***, int, int*")
	mpiFinalize      = library.Declare("MPI_Finalize", "void")
	mpiCommRank      = library.Declare("MPI_Comm_rank", "MPI_Comm, int*")
	mpiCommSize      = library.Declare("MPI_Comm_size", "MPI_Comm, int*")
	mpiSetErrhandler = library.Declare("MPI_Comm_set_errhandler", "MPI_Comm, MPI_Errhandler")
	mpiErrorString   = library.Declare("MPI_Error_string", "int, char*, int*")
	mpiIsend         = library.Declare("MPI_Isend", "const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*")
	mpiIrecv         = library.Declare("MPI_Irecv", "void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*")
	mpiTest          = library.Declare("MPI_Test", "MPI_Request*, int*, MPI_Status*")

	// In Open MPI a predefined handle is the address of a variable.
	commWorld    = library.Declare("ompi_mpi_comm_world", "")
	byteType     = library.Declare("ompi_mpi_byte", "")
	errorsReturn = library.Declare("ompi_mpi_errors_return", "")
)

const (
	threadSerialized = 2
	anySource        = -1
	statusIgnore     = 0
	maxErrorString   = 256
)

// check turns the result of a call into an error.
func check(what string, result uintptr) error {
	if int32(result) == 0 {
		return nil
	}
	var text [maxErrorString]byte
	var length int32
	mpiErrorString.Call(result, uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("MPI: %s: %s", what, text[:length])
}

// A request is a send or a receive that MPI has begun. It keeps its data from the garbage collector.
type request struct {
	handle uintptr
	done   int32
	data   []byte
}

// begin starts MPI_Isend or MPI_Irecv.
func (r *request) begin(function *native.Symbol, peer, tag int) error {
	r.done = 0
	return check(function.Name, function.Call(uintptr(unsafe.Pointer(unsafe.SliceData(r.data))), uintptr(len(r.data)),
		byteType.Addr, uintptr(peer), uintptr(tag), commWorld.Addr, uintptr(unsafe.Pointer(&r.handle))))
}

// test lets MPI make progress, and reports whether r is complete.
func (r *request) test() (bool, error) {
	err := check(mpiTest.Name, mpiTest.Call(uintptr(unsafe.Pointer(&r.handle)), uintptr(unsafe.Pointer(&r.done)), statusIgnore))
	return err == nil && r.done != 0, err
}
