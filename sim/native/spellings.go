package native

import (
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
	// Clang wants a type before the braces of a launch's sizes, as in k<<<{2, 2}, {8, 8}>>>().
	bracedGrid  = regexp.MustCompile(`^(<<<\s*)\{`)
	bracedBlock = regexp.MustCompile(`^((?:[^,({]|\([^()]*\)|\{[^{}]*\})*,\s*)\{`)
	// A qualifier is one of GCC's attributes to clang, which the standard's may not follow.
	lateAlignment = regexp.MustCompile(`(\b__(?:shared|device|constant|managed)__\s+)alignas\b`)
	lateAttribute = regexp.MustCompile(`((?:\b__(?:host|device|global)__\s+)+)(\[\[.*?\]\]\s*)`)
	// Where PTX has operands, clang wants the % of a register such as %laneid doubled.
	assemblyWithOperands = regexp.MustCompile(`\b_*asm_*\s*(?:_*volatile_*\s*)?\(\s*(?:"(?:[^"\\]|\\[\s\S])*"\s*)+:`)
	namedRegister        = regexp.MustCompile(`%+([A-Za-z_]{2})`)
)

var fileOfMessage = regexp.MustCompile(`(?m)^(.+?):\d+:\d+: (?:error|note): `)

// nestedLaunch is clang's complaint of a launch inside a kernel, which nvcc allows.
var nestedLaunch = regexp.MustCompile(`error: reference to __global__ function '.*' in __(?:global|device)__ function`)

// respell keeps every other token on its line.
func respell(text string) string {
	text = lateAttribute.ReplaceAllString(lateAlignment.ReplaceAllString(text, "${1}_Alignas"), "${2}${1}")
	text = assemblyWithOperands.ReplaceAllStringFunc(text, func(assembly string) string {
		return namedRegister.ReplaceAllString(assembly, "%%${1}")
	})
	return spacedLaunch.ReplaceAllStringFunc(text, func(launch string) string {
		if strings.HasPrefix(launch, "operator") {
			return launch
		}
		launch = spacedLaunch.ReplaceAllString(launch, "<<<${2}${3}${4}${5}${6}>>>${7}")
		return bracedBlock.ReplaceAllString(bracedGrid.ReplaceAllString(launch, "${1}dim3{"), "${1}dim3{")
	})
}

// respelling runs clang on a CUDA source. If that complains of files with such
// spellings, it is given copies with its own, which the job then goes on using.
func (j *job) respelling(scratch string, compile func() error) error {
	log := j.log
	defer func() { j.log = log }()
	for {
		var messages strings.Builder
		j.log = &messages
		err := compile()
		before := len(j.copies)
		for _, m := range fileOfMessage.FindAllStringSubmatch(messages.String(), -1) {
			if !errors.Is(err, ErrCompile) || slices.ContainsFunc(j.copies, func(c respelledCopy) bool { return c.of == m[1] }) {
				continue
			}
			text, _ := os.ReadFile(m[1]) // Not every name is a file, as <built-in> is not.
			respelled, path := respell(string(text)), fmt.Sprint(scratch, ".respelled", len(j.copies))
			if respelled == string(text) {
				continue
			}
			if err := os.WriteFile(path, []byte(respelled), 0o666); err != nil {
				return err
			}
			j.copies = append(j.copies, respelledCopy{m[1], path})
		}
		if len(j.copies) == before {
			_, _ = fmt.Fprint(log, nestedLaunch.ReplaceAllString(messages.String(), "${0}; dynamic parallelism is not simulated"))
			return err
		}
	}
}

type respelledCopy struct{ of, path string }

// replacements are the options that give clang the copies.
func (j *job) replacements() (options []string) {
	for _, c := range j.copies {
		options = append(options, "-Xclang", "-remap-file", "-Xclang", c.of+";"+c.path)
	}
	return options
}
