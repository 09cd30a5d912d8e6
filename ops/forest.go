package ops

import "github.com/tenon/tenon/kernel"

// KernelForest applies [kernel.Forest].
var KernelForest = DefineFamily[kernel.Forest](
	"Takes each row down an ensemble of decision trees, and combines the weights of the leaves that it reaches.",
	"data", "roots", "nodes", "thresholds", "leaves", "offsets")
