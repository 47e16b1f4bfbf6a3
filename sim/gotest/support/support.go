// Package support imports everything that code rewritten by `streamsim go` calls.
// Programs have no use for it.
package support

import (
	_ "github.com/streamsim/streamsim/sim/gotest/internal/lang"       // for the rewritten statements
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/atomic" // each of these stands in for some of a standard package
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/context"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/maps"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/rand"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/randv2"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/reflect"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/runtime"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/sync"
	_ "github.com/streamsim/streamsim/sim/gotest/internal/std/time"
)
