package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/launch"
)

// ErrCompile means that the program did not build, and that the log says why.
var ErrCompile = errors.New("the program did not build")

// Compile carries out a build, with relative paths taken from the working
// directory. The compiler's messages go to log. The program finds the kit's
// library where it is now, or through LD_LIBRARY_PATH.
func (k Kit) Compile(ctx context.Context, b *Build, log io.Writer) error {
	cxx, err := findClang(b.compiler)
	if err != nil {
		return err
	}
	if slices.Contains(b.compile, "--version") { // Builds ask this way which host compiler nvcc uses.
		return (&job{Build: b, log: log}).runTool(ctx, cxx.cxx, cmp.Or(b.Stdout, log), []string{"--version"})
	}
	work, err := os.MkdirTemp("", "streamsim-cc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	j := job{Build: b, kit: k, cxx: cxx, log: log}
	var linked []string
	for i, in := range b.inputs {
		if in.language == "" {
			linked = append(linked, in.arg)
			continue
		}
		scratch := filepath.Join(work, strconv.Itoa(i))
		object := scratch + "-" + objectName(in) // an archive keeps the name
		if b.goal == objects {
			object = b.outputOr(objectName(in))
		}
		if b.goal >= preprocessed {
			err = j.preprocessOnly(ctx, in)
		} else {
			err = j.compileFile(ctx, in, object, scratch+".ii")
		}
		if err != nil {
			return err
		}
		linked = append(linked, object)
	}
	switch b.goal {
	case program:
		return j.linkFiles(ctx, linked)
	case deviceLink:
		return j.linkDevices(ctx, linked)
	case archive:
		return j.archiveFiles(ctx, linked)
	default:
		return nil
	}
}

func objectName(in input) string { return withExtension(filepath.Base(in.arg), ".o") }

// outputOr returns the path that -o gives, or else that of name in the directory of -odir.
func (b *Build) outputOr(name string) string {
	return cmp.Or(b.output, filepath.Join(b.directory, name))
}

// product is the file of a build that joins its inputs into one.
func (b *Build) product() string {
	return b.outputOr(map[goal]string{program: "a.out", deviceLink: "a_dlink.o", archive: "a.a"}[b.goal])
}

func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

type job struct {
	*Build
	kit Kit
	cxx compiler
	log io.Writer
}

// sourceOptions name a source, and all that its preprocessing needs.
func (j *job) sourceOptions(in input, object string) []string {
	var prelude []string
	language := in.language
	if language == "cu" {
		language, prelude = "c++", slices.Concat(j.cuda, []string{"-D__NVCC__", "-D__CUDACC__", "-include", "cuda_runtime.h"})
	}
	// Some OpenReg programs include <include/openreg.h>.
	return slices.Concat(prelude, []string{"-I", j.kit.include(), "-D__STREAMSIM__"}, j.preprocess,
		[]string{"-idirafter", j.kit.Dir, "-U_FORTIFY_SOURCE"}, j.dependenciesOf(object), []string{"-x", language, in.arg})
}

// preprocessOnly serves -E, -M and -MM.
func (j *job) preprocessOnly(ctx context.Context, in input) error {
	options := append(j.sourceOptions(in, filepath.Join(j.directory, objectName(in))), "-E")
	if j.output != "" {
		options = append(options, "-o", j.output)
	}
	stdout := j.Stdout
	if stdout == nil {
		stdout = j.log
	}
	return j.runTool(ctx, j.cxx.cxx, stdout, j.options(), j.standardFor(in.language), options)
}

func (j *job) compileFile(ctx context.Context, in input, object, scratch string) error {
	if in.language != "cu" {
		return j.instrument(ctx, in.language, j.sourceOptions(in, object), object, scratch)
	}
	if err := j.run(ctx, j.options(), j.standardFor(in.language), j.sourceOptions(in, object), []string{"-E", "-o", scratch}); err != nil {
		return err
	}
	text, err := os.ReadFile(scratch)
	if err != nil {
		return err
	}
	j.warnOfDeviceOnlyCode(launch.Sources(string(text)))
	rewritten, err := launch.Rewrite(string(text))
	if err != nil {
		_, _ = fmt.Fprintln(j.log, err)
		return ErrCompile
	}
	if err := os.WriteFile(scratch, []byte(rewritten), 0o666); err != nil {
		return err
	}
	return j.instrument(ctx, in.language, []string{"-x", "c++-cpp-output", scratch}, object, scratch)
}

// options are those of every stage of a compilation.
func (j *job) options() []string {
	return slices.Concat([]string{"-O1", "-pthread"}, j.compile, instrumentation)
}

var archTest = regexp.MustCompile(`^\s*#\s*(el)?if.*\b__CUDA_ARCH__\b`)

// warnOfDeviceOnlyCode names the first test of __CUDA_ARCH__, since what it leaves out goes unchecked.
func (j *job) warnOfDeviceOnlyCode(files []string) {
	if slices.Contains(j.compile, "-w") || slices.ContainsFunc(j.preprocess, func(arg string) bool { return strings.Contains(arg, "__CUDA_ARCH__") }) {
		return
	}
	for _, file := range files {
		text, _ := os.ReadFile(file) // not every name is a file, as <built-in> is not
		if i := slices.IndexFunc(strings.Split(string(text), "\n"), archTest.MatchString); i >= 0 {
			_, _ = fmt.Fprintf(j.log, "%s:%d: warning: __CUDA_ARCH__ is not defined, so kernels take the host's branch; "+
				"-D__CUDA_ARCH__=800 gives all code the device's, and -U__CUDA_ARCH__ keeps this choice\n", file, i+1)
			return
		}
	}
}

func (j *job) standardFor(language string) []string {
	isCXX := strings.Contains(j.standard, "++")
	switch {
	case language == "c" && !isCXX && j.standard != "":
		return []string{"-Werror=implicit-function-declaration", "-std=" + j.standard}
	case language == "c":
		return []string{"-Werror=implicit-function-declaration"}
	case !isCXX:
		return []string{"-std=gnu++17"}
	}
	// A rewritten launch needs generic lambdas.
	return []string{"-std=" + strings.NewReplacer("++03", "++14", "++11", "++14").Replace(j.standard)}
}

// dependenciesOf keeps the names of scratch files out of a makefile's rules.
func (j *job) dependenciesOf(object string) []string {
	options := slices.Clone(j.dependencies)
	if j.goal < objects {
		object = j.product()
	}
	if len(options) > 0 && j.goal != rules && !slices.Contains(options, "-MF") {
		options = append(options, "-MF", withExtension(object, ".d"))
	}
	if len(options) > 0 && !slices.Contains(options, "-MT") {
		options = append(options, "-MQ", object)
	}
	return options
}

func (j *job) run(ctx context.Context, args ...[]string) error {
	return j.runTool(ctx, j.cxx.cxx, j.log, args...)
}

func (j *job) runTool(ctx context.Context, tool string, stdout io.Writer, args ...[]string) error {
	cmd := exec.CommandContext(ctx, tool, slices.Concat(args...)...)
	cmd.Stdout, cmd.Stderr = stdout, j.log
	if j.verbose {
		_, _ = fmt.Fprintln(j.log, cmd)
	}
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return ErrCompile
	}
	return err
}
