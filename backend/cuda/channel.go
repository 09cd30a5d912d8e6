package cuda

import (
	"encoding/binary"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

// A taskKind says what a task does.
type taskKind uint8

const (
	// These can be saved in a graph.
	launching taskKind = iota
	copying
	filling
	filling32

	uploading
	downloading
	replaying
	calling // A function that queues work with a library.

	// These run on the host, so they are always put in a stream's backlog.
	hosting
	marking
)

// A task is one piece of a stream's work, whose arguments have been checked.
type task struct {
	kind     taskKind
	buffers  []backend.Buffer // For a transfer, the destination comes first.
	program  *program         // For a launch, or a copy that overlaps.
	launch   *launch
	value    uint32
	host     []byte
	graph    *graph
	call     func(cu.Stream) error
	function func() error
	mark     *mark
}

// checks reports whether the host must look for a bad index once t has run.
func (t *task) checks() bool { return t.launch != nil && t.launch.fault != nil }

// A channel is a stream of the driver's. Its methods need the context to be current.
type channel struct {
	cu.Stream
	launcher    *cu.Launcher
	ltLauncher  *cu.LtLauncher
	earlyStart  bool
	afterKernel bool // Whether the last thing queued was a kernel.
}

func (d *device) newChannel() (channel, error) {
	s, err := cu.NewStream()
	return channel{Stream: s, launcher: cu.NewLauncher(), ltLauncher: cu.NewLtLauncher(), earlyStart: d.earlyStart}, err
}

// forOtherWork returns the driver's stream, for work that is not a kernel. The next kernel must not
// start early, since it could overtake that work.
func (c *channel) forOtherWork() cu.Stream {
	c.afterKernel = false
	return c.Stream
}

// issue hands the driver a task that can be saved in a graph.
func (c *channel) issue(t *task) error {
	dst := t.buffers[0]
	switch {
	case t.program != nil:
		return c.run(t)
	case t.kind == copying:
		return c.forOtherWork().Copy(dst.Addr(), t.buffers[1].Addr(), dst.Len())
	case t.kind == filling:
		return c.forOtherWork().Fill(dst.Addr(), byte(t.value), dst.Len())
	default:
		return c.forOtherWork().Fill32(dst.Addr(), t.value, dst.Len()/4)
	}
}

func (c *channel) run(t *task) (err error) {
	for i := 0; i < len(t.program.Steps) && err == nil; i++ {
		step := &t.program.Steps[i]
		switch {
		case t.skips(step):
		case step.Library != nil:
			err = c.runLibrary(t, step)
		default:
			t.appendArgument(c.launcher.Argument(), step)
			err = c.launch(t.program.functions[i].handle, step.Blocks, step.Threads)
		}
	}
	return err
}

// launch queues a grid, whose argument the launcher has been given.
func (c *channel) launch(f cu.Function, blocks, threads int) error {
	early := c.earlyStart && c.afterKernel
	c.afterKernel = true
	return c.launcher.Launch(c.Stream, f, blocks, threads, early)
}

// skips reports whether a step would only copy a buffer of t onto itself.
func (t *task) skips(step *gen.Step) bool {
	return step.Copies && t.address(step.Pointers[0]) == t.address(step.Pointers[1])
}

// appendArgument appends the argument of one of t's steps to b.
func (t *task) appendArgument(b []byte, step *gen.Step) []byte {
	for _, to := range step.Pointers {
		b = binary.LittleEndian.AppendUint64(b, t.address(to))
	}
	return append(b, step.Scalars...)
}

func (t *task) address(to gen.Pointer) uint64 {
	if to.Buffer == gen.Fault {
		return uint64(t.launch.fault.Addr())
	}
	return t.buffers[to.Buffer].Addr() + uint64(to.Offset)
}

// compiled waits until t's kernels can be launched.
func (t *task) compiled() error {
	if t.program == nil {
		return nil
	}
	err := t.program.wait()
	if err != nil && t.launch != nil {
		return &backend.LaunchError{Launch: t.launch, Err: err}
	}
	return err
}
