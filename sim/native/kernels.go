package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/irpatch"
	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/ptx/translate"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

// A CUDA source is compiled twice. Its host side is instrumented like any other source. Its device
// side becomes PTX, and that becomes C. The one object has both.

// architecture is that of the simulated devices, whatever a build asks for.
const architecture = "sm_80"

// cudaMode needs no toolkit. The version only tells clang how to launch a kernel, and must be one that clang 14 knows.
var cudaMode = []string{
	"-nocudainc", "-nocudalib", "--cuda-path=" + os.DevNull, "--cuda-gpu-arch=" + architecture, "-Xclang", "-target-sdk-version=11.0",
	"-D__NVCC__", "-D__CUDACC__", "-D__CUDA_ARCH_LIST__=800", "-include", "cuda_runtime.h",
	// Templates often test types with such a function, which nothing calls.
	"-Xclang", "-fcuda-allow-variadic-functions",
}

// Clang registers kernels only if it has some GPU code to go with them.
var hostSide = []string{"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.DevNull}

var deviceSide = slices.Concat(oneLineEach, []string{
	"--cuda-device-only", "-w", "-ffp-contract=off",
	// A maths function then stays a call, which the host's library serves.
	"-fmath-errno",
	// The optimiser then adds no load that the source does not make. The sanitizer itself is to do nothing.
	"-Xclang", "-fsanitize=thread", "-mllvm", "-tsan-instrument-memory-accesses=0", "-mllvm", "-tsan-instrument-func-entry-exit=0",
	"-mllvm", "-tsan-instrument-atomics=0", "-mllvm", "-tsan-instrument-memintrinsics=0",
	// The second gives each inlined function its full name.
	"-gline-tables-only", "-Xclang", "-fdebug-info-for-profiling",
	"-Xclang", "-target-feature", "-Xclang", "+ptx70",
})

var emitPTX = []string{
	"--target=nvptx64-nvidia-cuda", "-march=" + architecture, "--cuda-path=" + os.DevNull, "-nocudalib", "-O1", "-w", "-ffp-contract=off",
	"-Xclang", "-disable-llvm-passes", "-Xclang", "-target-feature", "-Xclang", "+ptx70",
	"-mllvm", "-enable-tail-merge=0", "-mllvm", "-disable-nvptx-load-store-vectorizer", "-mllvm", "-nvptx-fma-level=0", "-S", "-x", "ir",
}

// compileCUDA may write files whose names begin with scratch.
func (j *job) compileCUDA(ctx context.Context, in input, object, scratch string) error {
	var text string
	err := j.respelling(scratch, func() (err error) {
		text, err = j.hostIR(ctx, in, object, scratch)
		return err
	})
	if err != nil {
		return err
	}
	host := irpatch.ReadHostModule(text)
	device, locations, err := j.deviceModule(ctx, in, scratch)
	if err != nil {
		return err
	}
	if len(device.Functions)+len(device.Variables) == 0 {
		return j.instrument(ctx, host.Join(), object, scratch)
	}

	options := translate.Options{
		Suffix: fmt.Sprintf("%.8x", sha256.Sum256([]byte(object+text))),
		Frames: func(at ptx.Position) []sites.Frame { return locations.Frames(at.SourceLine) },
	}
	j.pairUp(host, device, options)
	c, err := translate.Translate(device, options)
	if err != nil {
		return j.explain(err, in, locations)
	}
	hostObject, deviceObject := scratch+".host.o", scratch+".device.o"
	if err := j.compileTranslation(ctx, c, deviceObject, scratch); err != nil {
		return err
	}
	if err := j.instrument(ctx, host.Join(), hostObject, scratch); err != nil {
		return err
	}
	return j.runTool(ctx, "ld", j.log, []string{"-r", "-o", object, hostObject, deviceObject})
}

func (j *job) compileTranslation(ctx context.Context, c, object, scratch string) error {
	if err := os.WriteFile(scratch+".c", []byte(c), 0o666); err != nil {
		return err
	}
	return j.run(ctx, translate.CompilerOptions, []string{
		"-O1", "-fPIC", "-gline-tables-only", "-I", j.kit.include(), "-c", "-x", "c", scratch + ".c", "-o", object,
	})
}

func (j *job) deviceModule(ctx context.Context, in input, scratch string) (*ptx.Module, irpatch.Locations, error) {
	path := scratch + ".device.ll"
	err := j.respelling(scratch, func() error {
		return j.run(ctx, []string{"-O1"}, j.optionsForDevice(), deviceSide, j.standardFor(in.language), j.sourceOptions(in),
			[]string{"-S", "-emit-llvm", "-o", path})
	})
	if err != nil {
		return nil, nil, err
	}
	text, err := os.ReadFile(path)
	text = sanitizersStart.ReplaceAll(text, nil)
	if err != nil || !hasDefinition.Match(text) {
		return &ptx.Module{}, nil, err
	}
	numbered, locations := irpatch.NumberLocations(irpatch.StateAlignments(irpatch.SpellOutAtomics(string(text))))
	if err := os.WriteFile(path, []byte(numbered), 0o666); err != nil {
		return nil, nil, err
	}
	var assembly strings.Builder
	if err := j.runTool(ctx, j.cxx.cxx, &assembly, emitPTX, []string{path, "-o", "-"}); err != nil {
		return nil, nil, err
	}
	module, err := ptx.Parse(assembly.String())
	if err != nil {
		return nil, nil, j.explain(err, in, locations)
	}
	return module, locations, nil
}

var sanitizersStart = regexp.MustCompile(`(?m)^@llvm\..*@tsan\.module_ctor.*|^define .*@tsan\.module_ctor[^}]*}`)

var hasDefinition = regexp.MustCompile(`(?m)^(define |@)`)

// ofLanguage matches the host's -f options that change what a source means. The others shape the host's code.
var ofLanguage = regexp.MustCompile(`^-f(no-)?(.*char|exceptions|rtti|template|constexpr|bracket|permissive|ms-|gnu|short|wrapv|coroutines|.*prefix-map|sized|aligned|operator)`)

func (j *job) optionsForDevice() (options []string) {
	for _, option := range j.compile {
		switch {
		case strings.HasPrefix(option, "-fopenmp"):
			// From the next version on, omp.h has declarations that only -fopenmp can read.
			options = append(options, "-D_OPENMP=201511")
		case strings.HasPrefix(option, "-f") && !ofLanguage.MatchString(option), strings.HasPrefix(option, "-g"), option == "-pg":
		default:
			options = append(options, option)
		}
	}
	return append(options, "-pthread")
}

// pairUp tells each side of a source what it needs to know of the other.
func (j *job) pairUp(host *irpatch.HostModule, device *ptx.Module, options translate.Options) {
	variables := map[string]*ptx.Variable{}
	for _, v := range device.Variables {
		if v.Linkage == ptx.Extern {
			continue
		}
		// As with nvcc, only relocatable code shares its variables with other sources.
		if !slices.Contains(j.cuda, relocatableMacro) || isStatic(v.Name) || isCopyOfConstant(v, host) {
			v.Linkage = ptx.Private
		}
		variables[v.Name] = v
	}
	for i, shadow := range host.Variables {
		if v := variables[shadow.DeviceName]; v != nil {
			v.Shadowed, v.Managed = true, shadow.Section == sections.Managed
			host.Variables[i].Symbol = options.ShadowSymbol(v)
		}
	}
	for i, stub := range host.Kernels {
		if slices.ContainsFunc(device.Functions, func(f *ptx.Function) bool { return f.Name == stub.DeviceName && f.Body != nil }) {
			host.Kernels[i].Symbol = options.KernelSymbol(stub.DeviceName)
		}
	}
}

// isCopyOfConstant reports whether a variable is one of the host's constants, which clang gives the device too.
func isCopyOfConstant(v *ptx.Variable, host *irpatch.HostModule) bool {
	isShadowed := slices.ContainsFunc(host.Variables, func(shadow irpatch.Registered) bool { return shadow.DeviceName == v.Name })
	return !isShadowed && v.Space == ptx.Constant && (len(v.Initial) > 0 || host.HasGlobal(v.Name))
}

var mangledLength = regexp.MustCompile(`^\d+`)

// isStatic reports whether a mangled name is one source's own. Clang exports such a variable for the host's sake.
func isStatic(name string) bool {
	rest, isNested := strings.CutPrefix(name, "_ZN")
	for isNested && mangledLength.MatchString(rest) { // This passes over the namespaces.
		digits := mangledLength.FindString(rest)
		length, _ := strconv.Atoi(digits)
		rest = rest[min(len(digits)+length, len(rest)):]
	}
	return strings.HasPrefix(name, "_ZL") || isNested && strings.HasPrefix(rest, "L") || strings.Contains(name, "_GLOBAL__N_")
}

// explain reports a fault in a source's PTX as a compiler would.
func (j *job) explain(err error, in input, locations irpatch.Locations) error {
	fault, ok := errors.AsType[*ptx.Error](err)
	if !ok {
		return err
	}
	frames := locations.Frames(fault.SourceLine)
	if len(frames) == 0 {
		_, _ = fmt.Fprintf(j.log, "%s: error: %s\n", in.arg, fault.Problem)
		return ErrCompile
	}
	_, _ = fmt.Fprintf(j.log, "%s:%d: error: %s\n", frames[0].File, frames[0].Line, fault.Problem)
	for _, caller := range frames[1:] {
		_, _ = fmt.Fprintf(j.log, "%s:%d: note: called from here\n", caller.File, caller.Line)
	}
	return ErrCompile
}
