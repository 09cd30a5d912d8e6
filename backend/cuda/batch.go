package cuda

// This file runs a batch of work as one launch of a graph, although no two batches are quite the same.
//
// A batch is listed as nodes, each of which is one grid with its argument. A stream keeps a few graphs, with the
// nodes that each now holds. It takes one with as many nodes as the batch, and has the driver change only those that
// differ. In a decoder's step those are the kernels that see the length. Copies and fills are done by a kernel here, since
// the driver may refuse to change the size of its own. A call of cuBLASLt cannot be changed, so it must match.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/lru"
)

// maxBatchGraphs is how many graphs a stream keeps for its batches. A prompt and a token often need one each.
const maxBatchGraphs = 4

// A node is one grid of a batch, or one call of the library.
type node struct {
	function        cu.Function
	blocks, threads int
	argument        []byte // For the library, the addresses of the task's buffers.

	library *program // Nil unless the node is this program's first step, which the library runs.
	task    *task    // Of a call of the library, while its batch is being sent.
}

func (n *node) equal(other *node) bool {
	return n.function == other.function && n.blocks == other.blocks && n.threads == other.threads && bytes.Equal(n.argument, other.argument)
}

// A batchGraph is a graph of the driver's, with what its nodes now hold.
type batchGraph struct {
	cu.Graph
	nodes   []node
	handles []cu.Node // By node. One that has none cannot be changed.
}

// A batcher is a stream's means to run batches. It reuses its slices from each to the next.
type batcher struct {
	listed    listing
	nodes     []node
	arguments []byte // Those of all the nodes.
	graphs    lru.List[*batchGraph]
}

// Batch implements [backend.Batcher].
func (s *stream) Batch(queue func() error) error {
	b := &s.batcher
	if err := s.list(&b.listed, queue); err != nil {
		return err
	}
	defer b.listed.clear(s.device.ledger)
	if err := b.findNodes(s.device); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining || s.pipe.unchecked { // Earlier work may yet fail, and then none of this may run.
		s.wait()
	}
	if err := s.refusal(); err != nil || len(b.nodes) == 0 {
		return err
	}
	err := s.device.context.Do(s.sendBatch)
	s.fail(err)
	return err
}

// sendBatch launches a graph that holds the batch's nodes.
func (s *stream) sendBatch() error {
	b := &s.batcher
	g, found := b.graphs.Find(func(g *batchGraph) bool { return g.canBecome(b.nodes) })
	if found && g.update(s.pipe.launcher, b.nodes) != nil { // A driver may refuse any change.
		found = false
		b.graphs = slices.Delete(b.graphs, 0, 1)
		if err := g.Destroy(); err != nil {
			return err
		}
	}
	if !found {
		var err error
		if g, err = s.device.newBatchGraph(b.nodes); err != nil {
			return err
		}
		if oldest, wasFull := b.graphs.Add(g, maxBatchGraphs); wasFull {
			if err := oldest.Destroy(); err != nil {
				return err
			}
		}
	}
	for _, l := range b.listed.checked {
		s.pipe.check(l)
	}
	return g.Launch(s.pipe.forOtherWork())
}

// findNodes turns the listed tasks into nodes, once their kernels are compiled.
func (b *batcher) findNodes(d *device) error {
	b.nodes = b.nodes[:0]
	b.arguments = b.arguments[:0]
	for i := range b.listed.tasks {
		t := &b.listed.tasks[i]
		if t.program == nil {
			writer := d.kernels.writer()
			if err := writer.wait(); err != nil {
				return err
			}
			b.addWrite(writer.handle, t)
			continue
		}
		if err := t.compiled(); err != nil {
			return err
		}
		b.addSteps(t)
	}
	return nil
}

// addWrite adds the node of a copy or a fill.
func (b *batcher) addWrite(writer cu.Function, t *task) {
	w := gen.Write{To: t.buffers[0].Addr(), Bytes: t.buffers[0].Len(), Word: t.value}
	if t.kind == copying {
		w.From = t.buffers[1].Addr()
	}
	if t.kind == filling {
		w.Word *= 0x01010101
	}
	blocks, threads := w.Grid()
	b.add(node{function: writer, blocks: blocks, threads: threads}, w.AppendArgument(b.arguments))
}

// addSteps adds the nodes of a task that has a program.
func (b *batcher) addSteps(t *task) {
	for i := range t.program.Steps {
		step := &t.program.Steps[i]
		switch {
		case t.skips(step):
		case step.Library != nil:
			addresses := b.arguments
			for _, buffer := range t.buffers {
				addresses = binary.LittleEndian.AppendUint64(addresses, buffer.Addr())
			}
			b.add(node{library: t.program, task: t}, addresses)
		default:
			b.add(node{function: t.program.functions[i].handle, blocks: step.Blocks, threads: step.Threads}, t.appendArgument(b.arguments, step))
		}
	}
}

// add takes a node, and the batch's arguments with that node's appended.
func (b *batcher) add(n node, arguments []byte) {
	n.argument = arguments[len(b.arguments):]
	b.arguments = arguments
	b.nodes = append(b.nodes, n)
}

// close releases the graphs. The context must be current.
func (b *batcher) close() (err error) {
	for _, g := range b.graphs {
		err = errors.Join(err, g.Destroy())
	}
	b.graphs = nil
	return err
}

func (d *device) newBatchGraph(nodes []node) (*batchGraph, error) {
	g := &batchGraph{nodes: make([]node, len(nodes)), handles: make([]cu.Node, len(nodes))}
	var err error
	g.Graph, err = d.capture(func(c *channel) (err error) {
		for i := 0; i < len(nodes) && err == nil; i++ {
			g.note(i, &nodes[i])
			g.handles[i], err = c.captureNode(&nodes[i])
		}
		return err
	})
	return g, err
}

// captureNode queues n on a channel that is being captured, and returns its handle if it is a grid.
func (c *channel) captureNode(n *node) (cu.Node, error) {
	if n.library != nil {
		return 0, c.runLibrary(n.task, &n.library.Steps[0])
	}
	_ = append(c.launcher.Argument(), n.argument...)
	if err := c.launch(n.function, n.blocks, n.threads); err != nil {
		return 0, err
	}
	return c.LastNode()
}

// note records that node i now holds a copy of n.
func (g *batchGraph) note(i int, n *node) {
	own := &g.nodes[i]
	*own = node{function: n.function, blocks: n.blocks, threads: n.threads, argument: own.argument[:0], library: n.library}
	own.argument = append(own.argument, n.argument...)
}

// canBecome reports whether g differs from some nodes only where it can be changed.
func (g *batchGraph) canBecome(nodes []node) bool {
	if len(nodes) != len(g.nodes) {
		return false
	}
	for i := range nodes {
		own, wanted := &g.nodes[i], &nodes[i]
		if own.library != wanted.library || g.handles[i] == 0 && !own.equal(wanted) {
			return false
		}
	}
	return true
}

// update makes g hold some nodes that it can become.
func (g *batchGraph) update(l *cu.Launcher, nodes []node) error {
	for i := range nodes {
		n := &nodes[i]
		if g.nodes[i].equal(n) {
			continue
		}
		_ = append(l.Argument(), n.argument...)
		if err := l.Update(g.Graph, g.handles[i], n.function, n.blocks, n.threads); err != nil {
			return err
		}
		g.note(i, n)
	}
	return nil
}
