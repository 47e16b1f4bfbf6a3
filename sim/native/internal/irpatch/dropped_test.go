package irpatch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReadBeforeAnAtomicAndAWriteIsPutBack(t *testing.T) {
	const (
		hook   = "  call void @__tsan_read4(ptr %p)\n"
		load   = "  %v = load i32, ptr %p, align 4\n"
		atomic = "  %f = call i64 (...) @streamsimAtomic8_load(ptr @flag, i32 2)\n"
		store  = "  store i32 1, ptr %p, align 4\n"
	)
	for body, want := range map[string]int{
		load + atomic + store:                                 1,
		hook + load + atomic + store:                          0,
		load + store + atomic:                                 0,
		load + atomic + "\nnext:\n" + store:                   0,
		load + atomic + strings.Replace(store, "%p", "%q", 1): 0,
	} {
		patched := Patch("define void @f(ptr %p, ptr %q) {\n" + body + "}\n")
		assert.Equal(t, want, strings.Count(patched, "ptr %p)\n"+load)-strings.Count(body, hook), body)
	}
}
