package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

const (
	// maxFusedField is the largest tensor whose all-reduce is fused. Beyond it, the time to meet the
	// other ranks is small beside the time to move the bytes.
	maxFusedField = 256 << 10
	// maxFusedBytes bounds the tensors that wait for one another, and so the memory that fusing costs.
	maxFusedBytes = 4 << 20
)

// FuseCollectives makes one all-reduce of a tuple out of small ones that have the same dtype and op.
// manifest-alloc then has their producers write into the fields of one buffer.
//
// An all-reduce is put off, with all that is computed from it, until something cannot wait: an effect,
// or another all-reduce that needs its result. So those that depend on each other are never merged,
// and none passes an effect. The pass comes before any that looks at weights, which differ from rank
// to rank, so that every rank fuses alike.
func FuseCollectives(m *ir.Module, _ env.Env) error {
	for _, def := range m.Defs {
		fuseReductions(def.Fn.Body)
	}
	return nil
}

// A postponer orders the bindings of one block.
type postponer struct {
	done     []*ir.Value
	buckets  [][]*ir.Value      // The all-reduces that have been put off, with those that they can join.
	bytes    int64              // Of their tensors.
	deferred []*ir.Value        // What needs their results, in order.
	late     map[*ir.Value]bool // The bindings in buckets and in deferred.
}

func fuseReductions(block *ir.Block) {
	for _, v := range block.Bindings {
		for _, inner := range v.Blocks() {
			fuseReductions(inner)
		}
	}
	if !slices.ContainsFunc(block.Bindings, comm.AllReduce.Is) {
		return
	}
	p := postponer{late: map[*ir.Value]bool{}}
	for _, v := range block.Bindings {
		bytes, small := fusedBytes(v)
		switch {
		case small:
			if p.needsLate(v) || p.bytes+bytes > maxFusedBytes {
				p.flush()
			}
			p.postpone(v, bytes)
		case !commutes(v):
			p.flush()
			p.done = append(p.done, v)
		case p.needsLate(v):
			p.deferred = append(p.deferred, v)
			p.late[v] = true
		default:
			p.done = append(p.done, v)
		}
	}
	p.flush()
	block.Bindings = p.done
}

// fusedBytes returns the size of v, if it is an all-reduce that may be fused.
func fusedBytes(v *ir.Value) (int64, bool) {
	t, isTensor := v.Type.(types.Tensor)
	if !isTensor || !comm.AllReduce.Is(v) || v.Annotation != nil {
		return 0, false
	}
	bytes, static := t.Bytes().Const()
	return bytes, static && bytes <= maxFusedField
}

// commutes reports whether v may run before an all-reduce that was written ahead of it.
func commutes(v *ir.Value) bool {
	if v.Annotation == nil && (ir.ShapeCheck.Is(v) || ir.ShapeLet.Is(v) || comm.Rank.Is(v)) {
		return true
	}
	return !v.HasEffect() && v.Blocks() == nil && !match.InDialect(v) && v.Expr != ir.ReadRef{}
}

func (p *postponer) needsLate(v *ir.Value) bool {
	for operand := range v.Operands() {
		if p.late[operand] {
			return true
		}
	}
	return false
}

func (p *postponer) postpone(v *ir.Value, bytes int64) {
	attrs, _ := comm.AllReduce.Match(v)
	at := slices.IndexFunc(p.buckets, func(bucket []*ir.Value) bool {
		other, _ := comm.AllReduce.Match(bucket[0])
		return other == attrs && bucket[0].DType() == v.DType()
	})
	if at < 0 {
		at = len(p.buckets)
		p.buckets = append(p.buckets, nil)
	}
	p.buckets[at] = append(p.buckets[at], v)
	p.bytes += bytes
	p.late[v] = true
}

// flush adds all that has been put off. Each all-reduce of a bucket becomes a field of a new one.
func (p *postponer) flush() {
	for _, bucket := range p.buckets {
		if len(bucket) > 1 {
			tensors := make([]*ir.Value, len(bucket))
			fused := &ir.Value{Name: "reduced", Expr: bucket[0].Expr, Span: bucket[0].Span}
			for i, v := range bucket {
				tensors[i] = v.Args[0]
				v.Expr = ir.Project{Index: i}
				v.Args = []*ir.Value{fused}
			}
			data := ir.NewTuple(tensors...)
			fused.Args = []*ir.Value{data}
			fused.Type = data.Type
			p.done = append(p.done, fused)
		}
		p.done = append(p.done, bucket...)
	}
	p.done = append(p.done, p.deferred...)
	p.buckets = nil
	p.bytes = 0
	p.deferred = nil
	clear(p.late)
}
