package driver_test

import (
	"go/build"
	"testing"

	"github.com/stretchr/testify/require"
)

// depguard enforces the rest of the layout, but cannot see an import of "C".
func TestTheDriverIsPlainGo(t *testing.T) {
	withCgo := build.Default
	withCgo.CgoEnabled, withCgo.GOOS = true, "linux"
	driver, err := withCgo.ImportDir(".", 0)
	require.NoError(t, err)
	require.Empty(t, driver.CgoFiles)
}
