package cu

import (
	"errors"
	"structs"
	"unsafe"
)

var (
	cuStreamBeginCapture = driver.declare("cuStreamBeginCapture_v2", "CUstream, CUstreamCaptureMode")
	cuStreamEndCapture   = driver.declare("cuStreamEndCapture", "CUstream, CUgraph*")
	cuGraphInstantiate   = driver.declare("cuGraphInstantiateWithFlags", "CUgraphExec*, CUgraph, unsigned long long")
	cuGraphDestroy       = driver.declare("cuGraphDestroy", "CUgraph")
	cuGraphLaunch        = driver.declare("cuGraphLaunch", "CUgraphExec, CUstream")
	cuGraphExecDestroy   = driver.declare("cuGraphExecDestroy", "CUgraphExec")
	cuGraphSetKernel     = driver.declare("cuGraphExecKernelNodeSetParams_v2", "CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS*")

	// Drivers before 12.3 lack the third version of this.
	cuStreamGetCaptureInfo = driver.declare("cuStreamGetCaptureInfo_v2", "CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*")
)

const captureModeRelaxed = 2

// A Graph is saved work that is ready to launch.
type Graph struct {
	executable uintptr
	template   uintptr // What the executable was made from. A [Node] is valid only while this lives.
}

// A Node is one piece of a graph's work. The zero Node is none.
type Node uintptr

// Capture saves the work that queue puts on s. Meanwhile no thread may call [Synchronize].
func (s Stream) Capture(queue func() error) (Graph, error) {
	if err := cuStreamBeginCapture.call(uintptr(s), captureModeRelaxed); err != nil {
		return Graph{}, err
	}
	var g Graph
	err := errors.Join(queue(), cuStreamEndCapture.callWithPointers(uintptr(s), uintptr(unsafe.Pointer(&g.template))))
	if err == nil {
		g.executable, err = get[uintptr](cuGraphInstantiate, g.template, 0)
	}
	if err == nil {
		return g, nil
	}
	if g.template != 0 {
		cuGraphDestroy.CallWords(g.template)
	}
	return Graph{}, err
}

// LastNode returns the node that a capture on s has saved last, or none if there is no single one.
func (s Stream) LastNode() (Node, error) {
	var status uint32
	var nodes *Node
	var count uintptr
	err := cuStreamGetCaptureInfo.callWithPointers(uintptr(s), uintptr(unsafe.Pointer(&status)), 0, 0,
		uintptr(unsafe.Pointer(&nodes)), uintptr(unsafe.Pointer(&count)))
	if err != nil || count != 1 {
		return 0, err
	}
	return *nodes, nil
}

// Launch queues g.
func (g Graph) Launch(s Stream) error { return cuGraphLaunch.call(g.executable, uintptr(s)) }

// Destroy releases g, once its launches are done.
func (g Graph) Destroy() error {
	return errors.Join(cuGraphExecDestroy.call(g.executable), cuGraphDestroy.call(g.template))
}

type kernelNodeParams struct {
	_           structs.HostLayout
	function    Function
	grid, block [3]uint32
	sharedBytes uint32
	arguments   *[1]*[4096]byte
	_           [3]uintptr // Other ways to give the arguments and the function.
}

// Update is like [Launcher.Launch], but makes the grid what a kernel's node runs in later launches of its graph.
func (l *Launcher) Update(g Graph, n Node, f Function, blocks, threads int) error {
	l.node = kernelNodeParams{
		function:  f,
		grid:      [3]uint32{uint32(blocks), 1, 1},
		block:     [3]uint32{uint32(threads), 1, 1},
		arguments: &l.arguments,
	}
	return cuGraphSetKernel.call(g.executable, uintptr(n), uintptr(unsafe.Pointer(&l.node)))
}
