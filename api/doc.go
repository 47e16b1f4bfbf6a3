// Package api is what a program under test calls: hosts, devices, streams,
// events, buffers, graphs and collectives. Package sim runs such programs.
// Rule ids such as A14 are those of docs/rules.md.
//
// A call that the runtime would reject has no effect, returns an error that
// works with [errors.Is], and is a finding unless it is made inside [Host.Try].
// So a program need not check errors that it does not handle. A call with no
// way to return one, such as a method of a nil handle, ends its thread with a
// finding.
//
// Start threads with [Host.Go], and keep what they share with each other and with
// kernels in a [Buffer], in a [Var] or under a [Mutex]. A search fails if an ordinary
// Go variable makes a difference between schedules, but cannot name the variable.
package api
