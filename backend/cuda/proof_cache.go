package cuda

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/selftest"
)

// A verdict is "right", or else says what went wrong.
type verdict string

const right verdict = "right"

func verdictOf(err error) verdict {
	if err == nil {
		return right
	}
	return verdict(err.Error())
}

func (v verdict) err() error {
	if v == right {
		return nil
	}
	return wrongError{errors.New(string(v))}
}

// A verdictFile is the path at which a verdict is cached. It is empty if there is no cache.
type verdictFile string

// verdictFileFor names a file by all that a verdict depends on: the card, the driver, the compiler, the release,
// and the very launches that the cases make.
func verdictFileFor(c card, cases []selftest.Case, options gen.Options) verdictFile {
	folder := cacheFolder()
	if folder == "" {
		return ""
	}
	kernelModule, _ := os.ReadFile("/proc/driver/nvidia/version") // CUDA itself gives no patch level. Only Linux has this.
	hash := sha256.New()
	fmt.Fprintln(hash, c.description.Model, c.description.Features, string(kernelModule), release())
	for _, one := range cases {
		plan, _ := gen.New(one.Kernel, one.Call, options) // The case was chosen by its plan.
		fmt.Fprintln(hash, one.Name)
		for _, step := range plan.Steps {
			fmt.Fprintln(hash, step.Name, step.Source, step.Blocks, step.Threads, hex.EncodeToString(step.Scalars))
		}
	}
	return verdictFile(filepath.Join(folder, fmt.Sprintf("verdict-%x", hash.Sum(nil))))
}

// release returns the version of Tenon's module in this program, if the go command recorded one.
func release() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if strings.HasSuffix(module.Path, "/tenon") {
			return module.Version
		}
	}
	return ""
}

func (f verdictFile) read() (verdict, bool) {
	if f == "" {
		return "", false
	}
	text := readCached(string(f))
	return verdict(text), text != nil
}

func (f verdictFile) write(v verdict) {
	if f != "" {
		_ = writeCached(string(f), []byte(v)) // A cache that cannot be written costs only time.
	}
}
