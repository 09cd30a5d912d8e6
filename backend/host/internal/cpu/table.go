package cpu

import (
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/kernel"
)

// implementations holds the families and the packings that the host runs. Each has a file of its
// own, whose init function calls [registerFamily] or [registerPacking].
var implementations dispatch.Table[*binder]

type (
	// A familyDef says how the host runs the family F. Its scratch is that of one thread, and must
	// be enough at every level. A binder that uses it calls [binder.claimScratch].
	familyDef[F kernel.Family] = dispatch.Family[*binder, F]
	// A packingDef says how the host writes a packing, which drivers read it, and when it is wanted.
	// Its scratch is like a family's. Neither that nor its wish may depend on the level.
	packingDef = dispatch.Packing[*binder]
)

func registerFamily[F kernel.Family](def familyDef[F]) { dispatch.AddFamily(&implementations, def) }

func registerPacking(def packingDef) { implementations.AddPacking(def) }
