package gen

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// implementations holds the families and the packings that there are sources for. The file that
// plans one calls [registerFamily] or [registerPacking] from an init function.
var implementations dispatch.Table[*planner]

type (
	// A familyDef says how the family F is planned, and how much scratch it needs on any GPU.
	familyDef[F kernel.Family] = dispatch.Family[*planner, F]
	// A packingDef says how a packing is written, how products read it, and when it is wanted.
	packingDef = dispatch.Packing[*planner]
)

func registerFamily[F kernel.Family](def familyDef[F]) { dispatch.AddFamily(&implementations, def) }

func registerPacking(def packingDef) { implementations.AddPacking(def) }

// Target holds the answers that every GPU gives to the compiler.
var Target = backend.Target{Check: check, Packing: implementations.Packing, RoundsFactors: true}

func check(k *kernel.Kernel) error {
	if err := implementations.Check(k); err != nil {
		return err
	}
	if len(k.Prologue) > 0 {
		return fmt.Errorf("it takes no prologue: %w", errors.ErrUnsupported)
	}
	return nil
}

// Scratch returns the most bytes of scratch that a plan for these shapes uses, on any device.
func Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	return implementations.Scratch(k, operands, result)
}
