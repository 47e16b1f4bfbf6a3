package native_test

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/native"
)

// A command line is checked before anything is compiled. [Kit.Compile] then carries it out.
func ExampleParseBuild() {
	_, err := native.ParseBuild(strings.Fields("-O2 -arch=sm_80 -o app app.cu"))
	fmt.Println(err)
	_, err = native.ParseBuild(strings.Fields("app.cu -rdc=yes"))
	fmt.Println(err)
	// Output:
	// <nil>
	// -rdc=yes: want true or false
}
