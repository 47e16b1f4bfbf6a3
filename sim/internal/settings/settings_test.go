package settings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	got, err := Parse("devices=4, strict,,schedule=eager,schedule=pct,seed=7,patience=1s,ranges=9")
	require.NoError(t, err)
	assert.Equal(t, Options{Devices: 4, Strict: true, Schedule: "pct", Seed: 7, Ranges: 9, Patience: time.Second}, got)

	for _, bad := range []string{"devices=0", "devices", "seed=-1", "schedule=fast", "patience=0s", "strict=no", "=", "sloppy"} {
		_, err := Parse("strict," + bad)
		assert.ErrorContains(t, err, bad)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("devices=4,strict,schedule=pct,seed=7,patience=1s")
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := Parse(text); err == nil {
			assert.True(t, o.Devices >= 1 && o.Devices <= maxDevices && o.Patience > 0)
		}
	})
}
