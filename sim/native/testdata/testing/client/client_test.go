package client

import (
	"os"
	"testing"

	"github.com/streamsim/streamsim/sim/native/cgotest"
)

func TestMain(m *testing.M) { os.Exit(cgotest.Main(m)) }

func TestCheckedRace(t *testing.T) {
	cgotest.Check(t)
	fillTwice(false)
}

func TestCheckedSync(t *testing.T) {
	cgotest.Check(t)
	fillTwice(true)
}

func TestUnchecked(*testing.T) { fillTwice(false) }
