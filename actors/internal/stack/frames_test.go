package stack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAClosureIsNamedForTheFunctionThatItIsWrittenIn(t *testing.T) {
	for compiled, want := range map[string]string{
		"example.com/a/engine.(*Engine).Run":                   "example.com/a/engine.(*Engine).Run",
		"example.com/a/engine.TestRun.func1":                   "example.com/a/engine.TestRun.func",
		"example.com/a/engine.TestRun.func1.2":                 "example.com/a/engine.TestRun.func",
		"example.com/a/engine.TestRun.handOver.func6":          "example.com/a/engine.handOver.func",
		"example.com/a/engine.TestRun.func1.(*Pool).Get.func2": "example.com/a/engine.(*Pool).Get.func",
		"main.each[...].func1":                                 "main.each[...].func",
		"main.main-range1":                                     "main.main.func",
	} {
		assert.Equal(t, want, steadyName(compiled))
	}
}
