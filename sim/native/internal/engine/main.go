//go:build linux && cgo

// Engine puts package driver behind a C ABI, and only converts. It is built as a C
// archive, and the C++ runtime calls its go* functions, most of which return CUDA's error codes.
package main

func main() {}
