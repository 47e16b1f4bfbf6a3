package report

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// idsIn returns, for each rule id that the pattern's group matches, a file of the module that has it.
func idsIn(t *testing.T, pattern string, wanted func(file string) bool) map[string]string {
	module, ids := os.DirFS("../../.."), map[string]string{}
	matcher := regexp.MustCompile(strings.ReplaceAll(pattern, "ID", `([A-E][1-9][0-9]?)`))
	require.NoError(t, fs.WalkDir(module, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (strings.HasPrefix(entry.Name(), ".") || file == "shared"):
			return fs.SkipDir
		case entry.IsDir() || !wanted(file):
			return nil
		}
		text, err := fs.ReadFile(module, file)
		for _, match := range matcher.FindAllSubmatch(text, -1) {
			ids[string(match[1])] = file
		}
		return err
	}))
	require.NotEmpty(t, ids)
	return ids
}

func TestEveryRuleThatIsCitedIsDefined(t *testing.T) {
	defined := idsIn(t, `(?m)^\| ID \|`, func(file string) bool { return path.Dir(file) == "docs" })
	cited := idsIn(t, `\bID\b`, func(file string) bool { return slices.Contains([]string{".go", ".md", ".litmus"}, path.Ext(file)) })
	for id, file := range cited {
		assert.NotEmpty(t, defined[id], "%s cites %s, which no table under docs defines; see docs/rule-ids.md", file, id)
	}
}

func TestEveryRuleThatAFindingCanCiteHasWords(t *testing.T) {
	inCode := idsIn(t, `"ID"`, func(file string) bool { return path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go") })
	for id, file := range inCode {
		assert.NotEmpty(t, ruleTexts[id], "%s can report %s, so ruleTexts must say it", file, id)
	}
}
