package translate

import (
	"fmt"
	"strings"
)

// A libraryFunction is one that a module may call without defining it.
type libraryFunction struct {
	result     string // a type of C, or "" if there is none
	parameters []string
	// call is the C that calls it. It has %s for the arguments, and "site" for the instruction's.
	call   string
	traits traits
}

var library = withMaths(map[string]libraryFunction{
	"vprintf":      {"int", []string{"char *", "char *"}, "streamsimKernelPrint(site, %s)", mayInteract},
	"malloc":       {"void *", []string{"u64"}, "streamsimKernelMalloc(%s)", mayInteract},
	"free":         {"", []string{"void *"}, "streamsimKernelFree(site, %s)", mayInteract},
	"__assertfail": {"", []string{"char *", "char *", "u32"}, "streamsimKernelAssert(%s)", 0},

	"__cxa_pure_virtual": {"", nil, `streamsimKernelFail("it called a pure virtual function"%s)`, 0},
})

// maths lists the C library's functions by their signatures, where T is float or double. A pointer is to local memory.
var maths = map[string]string{
	"T T": "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 lgamma " +
		"log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc y0 y1",
	"T T T":      "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
	"T T T T":    "fma",
	"T T int":    "ldexp scalbn",
	"T T long":   "scalbln",
	"T int T":    "jn yn",
	"int T":      "ilogb",
	"long T":     "lrint lround",
	"s64 T":      "llrint llround",
	"T T int*":   "frexp",
	"T T T int*": "remquo",
}

func withMaths(functions map[string]libraryFunction) map[string]libraryFunction {
	for signature, names := range maths {
		for suffix, t := range map[string]string{"f": "f32", "": "f64"} {
			types := strings.Fields(strings.ReplaceAll(signature, "T", t))
			for name := range strings.FieldsSeq(names) {
				call := fmt.Sprintf("({ %s %s(%s); %[2]s(%%s); })", types[0], name+suffix, strings.Join(types[1:], ", "))
				functions[name+suffix] = libraryFunction{result: types[0], parameters: types[1:], call: call}
			}
		}
	}
	return functions
}

// callWith returns a statement that calls the function, given the addresses of its result and its arguments.
func (l libraryFunction) callWith(addresses []string) (statement string, fits bool) {
	if len(addresses) < len(l.parameters)+flag(l.result != "") {
		return "", false
	}
	if l.result != "" {
		statement, addresses = fmt.Sprintf("*(%s *)%s = ", l.result, addresses[0]), addresses[1:]
	}
	var arguments []string
	for i, t := range l.parameters {
		arguments = append(arguments, fmt.Sprintf("*(%s *)%s", t, addresses[i]))
	}
	return statement + fmt.Sprintf(l.call, strings.Join(arguments, ", ")) + ";", true
}

// callLibrary reports whether the callee is one of the library's.
func (in *instruction) callLibrary(callee *function, addresses []string) bool {
	l, known := library[callee.Name]
	if !known {
		return false
	}
	statement, fits := l.callWith(addresses)
	if !fits {
		in.failf("does not pass what %s takes", callee.Name)
	}
	if strings.Contains(l.call, "(site") {
		in.do("const char *site = %s;", in.site())
	}
	in.traits |= l.traits
	in.do("%s", statement)
	return true
}

// defineOutside serves a function that has no body here. One of the library's gets here only if its address is taken.
func (f *function) defineOutside() {
	if !f.referenced {
		return
	}
	l, known := library[f.Name]
	var addresses []string
	for i := range len(f.Results) + len(f.Params) {
		addresses = append(addresses, fmt.Sprint("p", i))
	}
	statement, fits := l.callWith(addresses)
	if known && fits {
		f.declare("static %s { const char *site = sites; %s }", f.signature(), statement)
	} else {
		f.declare("%s __asm__(%s);", f.signature(), f.linkedName())
	}
}
