package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/bytesize"
	"github.com/tenon/tenon/tensor"
)

// maxThreads is far more than any machine has cores.
const maxThreads = 4096

var precisions = map[string]tenon.Option{
	"":     tenon.WithPrecision(0),
	"f32":  tenon.WithPrecision(tensor.Float32),
	"tf32": tenon.WithTF32(),
	"f16":  tenon.WithPrecision(tensor.Float16),
	"bf16": tenon.WithPrecision(tensor.BFloat16),
	"int8": tenon.WithWeightBits(8),
	"int4": tenon.WithWeightBits(4),
}

// runtimeFlags say where and how a program runs, whether it comes from a file or from a model's folder.
type runtimeFlags struct {
	device    string
	threads   int
	precision string
	limit     bytesize.Flag
}

func (f *runtimeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.device, "device", "host", "host, cuda or cuda:N")
	cmd.Flags().IntVar(&f.threads, "threads", 0, "threads for one run on the host (default: one for each core)")
	cmd.Flags().StringVar(&f.precision, "precision", "", "f32, or tf32, f16, bf16, int8 or int4 to round the weights to that (default: f32, or that of a .tenon file)")
	cmd.Flags().Var(&f.limit, "arena-limit", "the most that the arena may take, such as 64MiB: larger steps run in slices")
}

func (f *runtimeFlags) options() ([]tenon.Option, error) {
	if f.threads < 0 || f.threads > maxThreads {
		return nil, usageError{fmt.Errorf("--threads must be from 1 to %d", maxThreads)}
	}
	precision, ok := precisions[f.precision]
	if !ok {
		return nil, usageError{fmt.Errorf("--precision must be f32, tf32, f16, bf16, int8 or int4, not %q", f.precision)}
	}
	return []tenon.Option{
		tenon.WithDevice(f.device), tenon.WithThreads(f.threads), precision, tenon.WithArenaLimit(int64(f.limit)),
	}, nil
}
