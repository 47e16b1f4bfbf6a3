// Package manual tests the README and the tutorial by following them, as a new user would.
//
// The words after a block's opening fence say what to do with it:
//
//	go FILE     save it as that file of the reader's module
//	go          a test without imports, which must pass
//	diff FILE   make that edit
//	sh          run each line, which must succeed
//	sh fails    the same, but the last line must fail
//	(nothing)   the latest command must have printed these lines
//
// A block of commands that also says "native" builds the C runtime, which is
// slow. It runs only with -native.
package manual
