package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Nvcc takes some spellings that clang does not.
var (
	// Formatters often write k << <1, 1 >> > ().
	spacedLaunch = regexp.MustCompile(`(operator\s*)?<(\s*)<(\s*)<([^;]*?)>(\s*)>(\s*)>(\s*\()`)
	// A qualifier is one of GCC's attributes to clang, which the standard's may not follow.
	lateAlignment = regexp.MustCompile(`(\b__(?:shared|device|constant|managed)__\s+)alignas\b`)
	lateAttribute = regexp.MustCompile(`((?:\b__(?:host|device|global)__\s+)+)(\[\[.*?\]\]\s*)`)
)

var fileOfMessage = regexp.MustCompile(`(?m)^(.+?):\d+:\d+: (?:error|note): `)

// respell keeps every other token on its line.
func respell(text string) string {
	text = lateAttribute.ReplaceAllString(lateAlignment.ReplaceAllString(text, "${1}_Alignas"), "${2}${1}")
	return spacedLaunch.ReplaceAllStringFunc(text, func(launch string) string {
		if strings.HasPrefix(launch, "operator") {
			return launch
		}
		return spacedLaunch.ReplaceAllString(launch, "<<<${2}${3}${4}${5}${6}>>>${7}")
	})
}

// hostIRRespelled is hostIR for a CUDA source. If clang complains of files with such spellings,
// it is given copies with its own. The job that is returned goes on using those.
func (j job) hostIRRespelled(ctx context.Context, in input, object, scratch string) (*job, string, error) {
	log := j.log
	var copied []string
	for {
		var messages strings.Builder
		j.log = &messages
		module, err := j.hostIR(ctx, in, object, scratch)
		j.log = log
		before := len(copied)
		for _, m := range fileOfMessage.FindAllStringSubmatch(messages.String(), -1) {
			if !errors.Is(err, ErrCompile) || slices.Contains(copied, m[1]) {
				continue
			}
			text, _ := os.ReadFile(m[1]) // Not every name is a file, as <built-in> is not.
			respelled, path := respell(string(text)), fmt.Sprint(scratch, ".respelled", len(copied))
			if respelled == string(text) {
				continue
			}
			if err := os.WriteFile(path, []byte(respelled), 0o666); err != nil {
				return nil, "", err
			}
			copied = append(copied, m[1])
			j.replacements = append(slices.Clip(j.replacements), "-Xclang", "-remap-file", "-Xclang", m[1]+";"+path)
		}
		if len(copied) == before {
			_, _ = fmt.Fprint(log, &messages)
			return &j, module, err
		}
	}
}
