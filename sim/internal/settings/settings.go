// Package settings is the options that front ends read from the environment, and what
// the streamsim command and a simulated C program tell each other.
package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ABIVersion is that of the C interface between a program, a kit's libraries and the driver.
// It equals SS_ABI_VERSION. A kit that states none has version 1.
const ABIVersion = 2

// The environment variables that a program reads at its first runtime call.
const (
	OptionsVar = "STREAMSIM_OPTIONS" // see [Parse]
	ReplayVar  = "STREAMSIM_REPLAY"  // a token to follow
	TraceVar   = "STREAMSIM_TRACE"   // a trace file to write
	ReportVar  = "STREAMSIM_REPORT"  // a file to add [Report] records to
	RunVar     = "STREAMSIM_RUN"     // the same for `streamsim run`, which prints the findings itself
	ChannelVar = "STREAMSIM_CHANNEL" // the file through which `streamsim run` serves the program
)

// The exit statuses that replace a program's own status of 0.
const (
	ExitFindings = 66 // as ThreadSanitizer's
	ExitTrouble  = 2  // bad settings, a replay that does not fit, or a failed write
)

// Options configure one run.
type Options struct {
	Reporting
	Devices         int
	Schedule        string // lazy, eager, random, pct or pos
	Seed            uint64
	SystemThreads   bool // the system orders the threads, and time is real
	Strict          bool
	SystemMemory    bool          // kernels may touch the host's own memory (A64)
	AllowErrors     bool          // a call that returns an error is no finding
	SameDeviceWaits bool          // OpenReg rejects a wait for another device's event (B30)
	NoStacks        bool          // a report has only the lines of calls, and not their callers
	Ranges          int           // how many scattered ranges of one kernel are kept exact
	Patience        time.Duration // how long nothing may move before a message says so
}

const maxDevices = 1024

// Parse reads a comma-separated list such as "devices=4,strict". Later items win.
func Parse(text string) (Options, error) {
	o := Options{Devices: 2, Schedule: "lazy", Ranges: 1 << 18, Patience: 10 * time.Second}
	for item := range strings.SplitSeq(text, ",") {
		if err := o.set(strings.TrimSpace(item)); err != nil {
			return Options{}, fmt.Errorf("bad option %q: %w", item, err)
		}
	}
	return o, nil
}

func (o *Options) set(item string) (err error) {
	switches := map[string]*bool{
		"strict": &o.Strict, "allow-errors": &o.AllowErrors, "same-device-waits": &o.SameDeviceWaits, "no-stacks": &o.NoStacks,
		"halt": &o.Halt, "system-threads": &o.SystemThreads, "system-memory": &o.SystemMemory,
	}
	if on := switches[item]; on != nil {
		*on = true
		return nil
	}
	switch name, value, _ := strings.Cut(item, "="); {
	case item == "":
	case name == "suppressions" && value != "":
		o.Suppressions, err = filepath.Abs(value) // The program may change its directory.
		return err
	case name == "log" && value != "":
		o.Log, err = filepath.Abs(value)
		return err
	case name == "devices":
		if o.Devices, err = strconv.Atoi(value); err != nil || o.Devices < 1 || o.Devices > maxDevices {
			return fmt.Errorf("want a number from 1 to %d", maxDevices)
		}
	case name == "schedule":
		if o.Schedule = value; !slices.Contains([]string{"lazy", "eager", "random", "pct", "pos"}, value) {
			return errors.New("want lazy, eager, random, pct or pos")
		}
	case name == "seed":
		if o.Seed, err = strconv.ParseUint(value, 10, 64); err != nil {
			return errors.New("want a whole number")
		}
	case name == "ranges":
		if o.Ranges, err = strconv.Atoi(value); err != nil || o.Ranges < 0 {
			return errors.New("want a whole number")
		}
	case name == "patience":
		if o.Patience, err = time.ParseDuration(value); err != nil || o.Patience <= 0 {
			return errors.New("want a time such as 30s")
		}
	default:
		return errors.New("the options are suppressions=FILE, log=FILE, halt, " +
			"devices=N, schedule=NAME, seed=N, patience=TIME, ranges=N, strict, system-memory, allow-errors, no-stacks, system-threads and same-device-waits")
	}
	return nil
}
