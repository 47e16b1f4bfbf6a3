// Package cgotest ties findings to the tests of a Go program that calls CUDA through cgo.
//
//	func TestMain(m *testing.M) { os.Exit(cgotest.Main(m)) }
//
//	func TestUpload(t *testing.T) {
//		cgotest.Check(t)
//		...
//	}
//
// In a program that does not link streamsim's library, as on a real GPU, the tests simply run.
// The package needs Linux and cgo.
package cgotest
