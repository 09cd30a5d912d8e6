package ops

import "github.com/tenon/tenon/kernel"

// KernelRecurrent applies [kernel.Recurrent].
var KernelRecurrent = DefineFamily[kernel.Recurrent](
	"Runs an RNN, a GRU or an LSTM over a projected input, and gives any outputs and then the last states.",
	"data", "weights", "hidden", "cell_or_bias?", "peepholes?", "lengths?")
