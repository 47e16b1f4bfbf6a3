package carrier

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func forEachKind(t *testing.T, test func(*testing.T, func(func()) Carrier)) {
	t.Run("coroutine", func(t *testing.T) { test(t, Coroutine) })
	t.Run("goroutine", func(t *testing.T) { test(t, Goroutine) })
}

func TestTurnsAlternateUntilStop(t *testing.T) {
	forEachKind(t, func(t *testing.T, carry func(func()) Carrier) {
		var c Carrier
		turns := ""
		c = carry(func() {
			for turns += "a"; c.Yield(); turns += "a" {
			}
			assert.False(t, c.Yield())
			turns += "."
		})
		for range 2 {
			c.Resume()
			turns += "b"
		}
		c.Stop()
		c.Stop()
		assert.Equal(t, "abab.", turns)
	})
}

func TestAPanicAndAGoexitReachTheResumer(t *testing.T) {
	forEachKind(t, func(t *testing.T, carry func(func()) Carrier) {
		assert.PanicsWithValue(t, "bad", carry(func() { panic("bad") }).Resume)

		var group sync.WaitGroup
		group.Go(func() {
			carry(runtime.Goexit).Resume()
			t.Error("the resumer went on")
		})
		group.Wait()
	})
}
