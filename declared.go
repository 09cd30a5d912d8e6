package tenon

import (
	"io/fs"

	"github.com/tenon/tenon/internal/variants"
)

// DeclaredPorts returns the required inputs and the outputs of an ONNX model, as its file declares them. It
// compiles nothing and reads no weights, so it suits a caller that chooses its options by the model's names, as
// for [WithState]. For a file on disk, give it an [os.DirFS].
func DeclaredPorts(fsys fs.FS, path string) (inputs, outputs []Port, err error) {
	in, out, err := variants.Declared(variants.FromFS(fsys, path))
	return publicPorts(in), publicPorts(out), err
}
