package tenon

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/admission"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/mapped"
	"github.com/tenon/tenon/internal/variants"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vm"
)

// Errors that those of this package wrap. One that has a place in the source is an [*Error] too.
var (
	// ErrInput means that an input is missing, unknown, or not of the type that the program takes, or that
	// an output or a weight has a name that the program lacks.
	ErrInput = variants.ErrInput
	// ErrShape means that the extents of the inputs do not suit some operator of the program.
	ErrShape = ir.ErrShape
	// ErrOverflow means that, at these extents, the size of some tensor does not fit in 64 bits.
	ErrOverflow = types.ErrOverflow
	// ErrOutOfMemory means that a run needs more than its device has, or than [WithMemoryCap] or
	// [WithArenaLimit] allows.
	ErrOutOfMemory = backend.ErrOutOfMemory
	// ErrDamaged means that a .tenon file has been cut short or changed.
	ErrDamaged = container.ErrDamaged
	// ErrVersion means that a .tenon file is in a later format than this release reads.
	ErrVersion = container.ErrVersion
	// ErrChanged means that a file which the program reads has been written to since it was loaded. The
	// program must be loaded again.
	ErrChanged = mapped.ErrChanged
	// ErrFull means that a step would take a state of its [Session] past the capacity. The session is as it
	// was before that step.
	ErrFull = vm.ErrFull
	// ErrClosed means that the program, the runner or the session has been closed.
	ErrClosed = admission.ErrClosed
)

type (
	// An Error is a fault at a place in the source: a node of a model, or a line of text.
	Error = ir.Error
	// A LimitError reports that no plan fits in [WithArenaLimit], and the least that one would.
	LimitError = passes.LimitError
	// An IndexError reports an index in the data, such as a token, that lies outside its axis.
	IndexError = kernel.IndexError
)
