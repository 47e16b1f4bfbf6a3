//go:build !linux

package native

import (
	"context"
	"errors"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/rerun"
)

var errNotLinux = errors.New("only on Linux can C and CUDA programs be simulated")

// Run needs Linux.
func (Search) Run(context.Context) (Outcome, error) { return Outcome{}, errNotLinux }

// Program needs Linux.
func (Search) Program(context.Context) (program sim.Program, options []sim.Option, cleanUp func(), err error) {
	return nil, nil, nil, errNotLinux
}

// Rerun needs Linux.
func (Search) Rerun(context.Context) (program *rerun.Program, cleanUp func(), err error) {
	return nil, nil, errNotLinux
}
