// Package driver serves the runtime calls of a C program. It maps the program's
// handles and addresses to the api's objects, and orders nothing itself.
//
// A [Session] is the one simulation of a process. Each thread of the process has a
// [Thread], and makes each runtime call through a [Caller]. What the driver needs
// in return, such as the running of a kernel, it asks of a [Process].
//
// The package needs Linux, but no cgo. Package calls converts the messages of the C side.
package driver
