package simplify

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// FoldAlignments replaces each alignment of a storage that is computed from constants by its value:
//
//	let %a = cast(64, dtype="int64");
//	memory.alloc_storage(%size, %a)     becomes     memory.alloc_storage(%size, 64i64)
//
// The verifier has to know every alignment, and it runs before the pass fold does. An alignment that
// does not fold is left for the verifier to refuse.
func FoldAlignments(m *ir.Module) error {
	for _, def := range m.Defs {
		var storages []*ir.Value
		for v := range def.Fn.Body.Walk() {
			if memory.AllocStorage.Is(v) && !v.Args[len(v.Args)-1].IsAtom() {
				storages = append(storages, v)
			}
		}
		if len(storages) == 0 {
			continue
		}
		f := constantFinder{module: m, constants: map[*ir.Value]*ir.Value{}}
		f.block(def.Fn.Body)
		for _, storage := range storages {
			last := len(storage.Args) - 1
			storage.Args[last] = f.operand(storage.Args[last])
			if _, err := m.TypeOf(storage); err != nil {
				return err
			}
		}
	}
	return nil
}

// A constantFinder learns which bindings of a function are constants, and does not change them.
type constantFinder struct {
	module    *ir.Module
	constants map[*ir.Value]*ir.Value // Each is an atom: a constant, or a tuple that may hold some.
}

func (f constantFinder) block(b *ir.Block) {
	for _, v := range b.Bindings {
		for _, inner := range v.Blocks() {
			f.block(inner)
		}
		if value := f.binding(v); value.IsAtom() {
			f.constants[v] = value
		}
	}
}

// operand returns v with its known constants written in place.
func (f constantFinder) operand(v *ir.Value) *ir.Value {
	if v.Expr == (ir.Tuple{}) {
		return ir.NewTuple(f.operands(v)...)
	}
	if constant := f.constants[v]; constant != nil {
		return constant
	}
	return v
}

func (f constantFinder) operands(v *ir.Value) []*ir.Value {
	args := make([]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = f.operand(arg)
	}
	return args
}

// binding returns the value of v as an atom, if it folds. Anything else that it returns means nothing.
func (f constantFinder) binding(v *ir.Value) *ir.Value {
	args := f.operands(v)
	switch e := v.Expr.(type) {
	case ir.Alias:
		return args[0]
	case ir.Project:
		if args[0].Expr == (ir.Tuple{}) {
			return args[0].Args[e.Index]
		}
	case *ir.If:
		if condition := args[0].Constant(); condition != nil {
			arm := e.Else
			if condition.At(0).Bits() != 0 {
				arm = e.Then
			}
			return f.operand(arm.Result)
		}
	case *ir.Apply:
		if ops.OnDevice.Is(v) {
			return args[0]
		}
		if match.IsPure(v) {
			return f.application(v, e, args)
		}
	}
	return v
}

// application decomposes and folds one operator, in a module of its own.
func (f constantFinder) application(v *ir.Value, e *ir.Apply, args []*ir.Value) *ir.Value {
	scratch := &ir.Module{Symbols: f.module.Symbols}
	body, err := ir.Build(scratch, func(b *ir.Builder) *ir.Value { return b.Expand(e, args...) })
	if err != nil {
		return v // The pass decompose meets the same error, and reports it.
	}
	fn := &ir.Function{Body: body}
	scratch.Defs = []*ir.Def{{Fn: fn}}
	if err := ir.Rewrite(scratch, FoldConstants, foldBroadcast); err != nil {
		return v
	}
	return fn.Body.Result
}

// foldBroadcast evaluates a small broadcast of a constant, which [FoldConstants] leaves as a view.
func foldBroadcast(_ *ir.Builder, v *ir.Value) *ir.Value {
	shape, static := v.Shape().Const()
	if !ops.ViewBroadcast.Is(v) || !static || v.Args[0].Constant() == nil || !v.Shape().Len().AtMost(types.Int(foldLimit)) {
		return nil
	}
	result, err := tensor.Zeros(v.DType(), shape...)
	if err != nil || !evaluate(v, result) {
		return nil
	}
	return ir.NewConst(result)
}
