//go:build linux

package calls

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRuntimeNamesEveryCallAndNoOther(t *testing.T) {
	header, err := os.ReadFile("../../runtime/calls.h")
	require.NoError(t, err)
	var named []string
	for _, match := range regexp.MustCompile(`(?m)^STREAMSIM_CALL\((\w+)\)`).FindAllSubmatch(header, -1) {
		named = append(named, string(match[1]))
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(handlers)), named)
}
