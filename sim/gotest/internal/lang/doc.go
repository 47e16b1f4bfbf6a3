// Package lang is what rewritten code calls in place of Go's own statements and
// operators. On a simulated thread each forwards to api. Anywhere else it does
// what the original did, and tells any live run what that orders.
package lang

import "github.com/streamsim/streamsim/api"

// Start is called by every rewritten package as it is initialised.
func Start() bool {
	api.DeclareRewritten()
	return true
}
