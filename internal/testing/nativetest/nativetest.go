// Package nativetest checks bindings against a C header.
package nativetest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/native"
)

const preamble = `
#include <cstddef>
#include <string_view>
#include <type_traits>
#define QUOTE(x) #x
#define SYMBOL(x) std::string_view(QUOTE(x))

// A call passes each argument in an integer register or its stack slot, and reads one back.
template <class... T> constexpr bool words = ((std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>) && ...);
template <class R, class... A> auto takes(R (*)(A...)) -> std::enable_if_t<words<R, A...>, void (*)(A...)>;
`

// Check has the C++ compiler confirm the parameters of each function of l, and that each claim is
// true. In a claim, SYMBOL(f) is the name that f is linked by. The environment variable lists the
// folders to search, and the test is skipped without it.
func Check(t *testing.T, variable, header string, l *native.Library, claims []string) {
	args := []string{"-std=c++17", "-fsyntax-only", "-x", "c++", "-"}
	folders := filepath.SplitList(os.Getenv(variable))
	if len(folders) == 0 {
		t.Skipf("%s is not set", variable)
	}
	for _, folder := range folders {
		args = append(args, "-isystem", folder)
	}
	var source strings.Builder
	fmt.Fprintf(&source, "#define OMPI_SKIP_MPICXX\n#include <%s>\n%s", header, preamble)
	for _, s := range l.Symbols {
		if s.Params != "" {
			claims = append(claims, fmt.Sprintf("std::is_same_v<decltype(takes(%s)), void (*)(%s)>", s.Name, s.Params))
		}
	}
	for _, claim := range claims {
		fmt.Fprintf(&source, "static_assert(%s);\n", claim)
	}
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("CXX"), "c++"), args...)
	cmd.Stdin = strings.NewReader(source.String())
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
