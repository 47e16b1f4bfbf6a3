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
	"slices"
	"strconv"
	"strings"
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
			err = j.compileFile(ctx, in, object, scratch)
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

	copies []respelledCopy
}

// sourceOptions name a source, and all that its preprocessing needs.
func (j *job) sourceOptions(in input) []string {
	var prelude []string
	language, preprocess := in.language, j.preprocess
	if language == "cu" {
		language, prelude = "cuda", slices.Concat(j.cuda, cudaMode, j.replacements())
		preprocess = withoutArchitectureMacro(preprocess)
	}
	// Some OpenReg programs include <include/openreg.h>.
	return slices.Concat(prelude, []string{"-I", j.kit.include(), "-I", filepath.Join(j.kit.include(), "streamsim", "cccl"), "-D__STREAMSIM__"}, preprocess,
		[]string{"-idirafter", j.kit.Dir, "-U_FORTIFY_SOURCE", "-x", language, in.arg})
}

// withoutArchitectureMacro leaves __CUDA_ARCH__ to clang, which defines it for the device alone.
func withoutArchitectureMacro(options []string) (kept []string) {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		switch {
		case name == "-D__CUDA_ARCH__":
		case name == "__CUDA_ARCH__" && len(kept) > 0:
			kept = kept[:len(kept)-1] // That is its -U.
		default:
			kept = append(kept, option)
		}
	}
	return kept
}

// hostCommand compiles a source for the host, if it is told what to make.
func (j *job) hostCommand(in input, object string) []string {
	var side []string
	if in.language == "cu" {
		side = hostSide
	}
	return slices.Concat(j.options(), side, j.standardFor(in.language), j.dependenciesOf(object), j.sourceOptions(in))
}

// preprocessOnly serves -E, -M and -MM.
func (j *job) preprocessOnly(ctx context.Context, in input) error {
	options := append(j.hostCommand(in, filepath.Join(j.directory, objectName(in))), "-E")
	if j.output != "" {
		options = append(options, "-o", j.output)
	}
	stdout := j.Stdout
	if stdout == nil {
		stdout = j.log
	}
	return j.runTool(ctx, j.cxx.cxx, stdout, options)
}

// compileFile may write files whose names begin with scratch.
func (j *job) compileFile(ctx context.Context, in input, object, scratch string) error {
	if in.language == "cu" {
		return j.compileCUDA(ctx, in, object, scratch)
	}
	module, err := j.hostIR(ctx, in, object, scratch)
	if err != nil {
		return err
	}
	return j.instrument(ctx, module, object, scratch)
}

// options are those of every stage of a compilation for the host.
func (j *job) options() []string {
	return slices.Concat([]string{"-O1", "-pthread"}, j.compile, instrumentation)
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
	// Our headers need C++14.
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
