//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// A framework's library is built apart from the kit, so its calls have numbers of their own, and share one request.
var frameworkCalls = table{
	"Framework": func(r *request) int {
		var results [driver.MaxResults]uint64
		err := r.caller().Framework(driver.FrameworkCall(r.Int()), wire.Array[uint64](&r.Message), &results)
		for _, result := range results {
			r.reply.Put(uintptr(result))
		}
		return driver.Code(err)
	},
}
