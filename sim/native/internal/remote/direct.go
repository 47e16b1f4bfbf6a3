//go:build linux

package remote

import (
	"os"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// ServeDirect serves the one execution of the program that has made a channel.
func ServeDirect(file *os.File) error {
	c, err := mapChannel(file, new(spins))
	if err != nil {
		return err
	}
	p := newProcess(c, func() bool { return true })
	config := driver.Config{Getenv: os.Getenv, Stderr: os.Stderr, Symbols: new(symbols.Cache)}
	first, greeted := p.greet(&config)
	switch {
	case !greeted:
	case driver.NeedsLiveRun(config):
		p.reply(first, wire.Of(runLive))
	default:
		p.release(driver.RunDirect(config, func(main *driver.Thread) { p.welcome(first, main) }))
	}
	return nil
}
