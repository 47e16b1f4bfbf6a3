package native

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// A Build is what a command line in nvcc's style asks for.
type Build struct {
	// Stdout takes what -E, -M and -MM print. If it is nil, the log does.
	Stdout io.Writer

	inputs    []input
	output    string
	directory string // from -odir
	language  string // from -x
	goal      goal
	version   bool
	verbose   bool
	forwards  bool // a flag that is not known goes to the host compiler
	compiler  string
	standard  string

	preprocess, compile, link []string
	cuda                      []string // macros that only .cu files get
	dependencies              []string // -MD and its kin
	libraries                 []string // the simulated ones that it links
	optionFiles               int      // read so far
}

// A goal is what a build makes. Of several that flags ask for, the greatest wins.
type goal int

const (
	program goal = iota
	deviceLink
	archive
	objects
	preprocessed
	rules
)

// An input is a source file, or a file or library for the linker, whose language is "".
type input struct {
	arg, language string
}

type flag struct {
	names  string // separated by spaces
	valued bool
	apply  func(b *Build, value string) error
}

func ignore(*Build, string) error { return nil }

// each passes every item of a comma-separated value on to a list, after prefix.
func each(list func(*Build) *[]string, prefix ...string) func(*Build, string) error {
	return func(b *Build, value string) error {
		for item := range strings.SplitSeq(value, ",") {
			*list(b) = append(append(*list(b), prefix...), item)
		}
		return nil
	}
}

func preprocessing(b *Build) *[]string { return &b.preprocess }
func linking(b *Build) *[]string       { return &b.link }
func depending(b *Build) *[]string     { return &b.dependencies }
func cudaOnly(b *Build) *[]string      { return &b.cuda }

func add(list func(*Build) *[]string, arg string) func(*Build, string) error {
	return func(b *Build, _ string) error {
		*list(b) = append(*list(b), arg)
		return nil
	}
}

// making sets the goal, and then applies the rest.
func making(g goal, rest ...func(*Build, string) error) func(*Build, string) error {
	return func(b *Build, value string) (err error) {
		b.goal = max(b.goal, g)
		for _, apply := range rest {
			err = cmp.Or(err, apply(b, value))
		}
		return err
	}
}

const relocatableMacro = "-D__CUDACC_RDC__"

var relocatable = add(cudaOnly, relocatableMacro)

var flags = []flag{
	{"-o --output-file", true, func(b *Build, v string) error { b.output = v; return nil }},
	{"-odir --output-directory", true, func(b *Build, v string) error { b.directory = v; return nil }},
	{"-c --compile -dw --device-w", false, making(objects)},
	{"-dc --device-c", false, making(objects, relocatable)},
	{"-dlink --device-link", false, making(deviceLink)},
	{"-lib --lib", false, making(archive)},
	{"-E --preprocess", false, making(preprocessed)},
	{"-M --generate-dependencies", false, making(rules, add(depending, "-M"))},
	{"-MM --generate-nonsystem-dependencies", false, making(rules, add(depending, "-MM"))},
	{"-V --version", false, func(b *Build, _ string) error { b.version = true; return nil }},
	{"-v --verbose", false, func(b *Build, _ string) error { b.verbose = true; return nil }},
	{"-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler -forward-unknown-opts --forward-unknown-opts", false,
		func(b *Build, _ string) error { b.forwards = true; return nil }},
	{"-ccbin --compiler-bindir", true, (*Build).setCompiler},
	{"-std --std", true, func(b *Build, v string) error { b.standard = v; return nil }},
	{"-x --x", true, (*Build).setLanguage},
	{"-O --optimize", true, func(b *Build, v string) error { return b.hostOptions("-O" + v) }},
	{"-w --disable-warnings", false, func(b *Build, _ string) error { return b.hostOptions("-w") }},
	{"-Xcompiler --compiler-options", true, (*Build).hostOptions},
	{"-default-stream --default-stream", true, (*Build).setDefaultStream},
	{"-I --include-path", true, each(preprocessing, "-I")},
	{"-isystem --system-include", true, each(preprocessing, "-isystem")},
	{"-include --pre-include", true, each(preprocessing, "-include")},
	{"-D --define-macro", true, func(b *Build, v string) error { return add(preprocessing, "-D"+v)(b, "") }},
	{"-U --undefine-macro", true, each(preprocessing, "-U")},
	{"-L --library-path", true, each(linking, "-L")},
	{"-l --library", true, (*Build).addLibraries},
	{"-Xlinker --linker-options", true, each(linking, "-Xlinker")},
	{"-shared --shared", false, add(linking, "-shared")},
	{"-MD --generate-dependencies-with-compile", false, add(depending, "-MD")},
	{"-MMD --generate-nonsystem-dependencies-with-compile", false, add(depending, "-MMD")},
	{"-MP --generate-dependency-targets", false, add(depending, "-MP")},
	{"-MF --dependency-output", true, each(depending, "-MF")},
	{"-MT --dependency-target-name", true, each(depending, "-MT")},

	{"-rdc --relocatable-device-code", true, (*Build).setRelocatable},

	// These change nothing but the macros by which programs learn of them.
	{"-expt-relaxed-constexpr --expt-relaxed-constexpr", false, add(cudaOnly, "-D__CUDACC_RELAXED_CONSTEXPR__")},
	{"-expt-extended-lambda --expt-extended-lambda -extended-lambda --extended-lambda", false, add(cudaOnly, "-D__CUDACC_EXTENDED_LAMBDA__")},

	// These choose or tune code for a GPU, keep its files, or ask for what is always on.
	{"-arch --gpu-architecture -code --gpu-code -gencode --generate-code -keep-dir --keep-dir " +
		"-Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin -Xcudafe -maxrregcount --maxrregcount " +
		"-cudart --cudart -t --threads -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad " +
		"-diag-suppress --diag-suppress -diag-warn --diag-warn -diag-error --diag-error -Werror --Werror " +
		"-compress-mode --compress-mode -Xarchive --archive-options -dopt --dopt -split-compile --split-compile " +
		"-cudadevrt --cudadevrt -m --machine -time --time -static-global-template-stub --static-global-template-stub " +
		"-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility", true, ignore},
	{"-g --debug -G --device-debug -lineinfo --generate-line-info -m64 --m64 -use_fast_math --use_fast_math " +
		"-keep --keep -save-temps --save-temps -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets " +
		"-res-usage --resource-usage -dlto --dlink-time-opt -no-compress --no-compress -src-in-ptx --source-in-ptx " +
		"-restrict --restrict -extra-device-vectorization --extra-device-vectorization -err-no --display-error-number " +
		"-no-err-no --no-display-error-number -use-local-env --use-local-env --Wreorder --Wno-deprecated-declarations " +
		"-forward-unknown-to-host-linker --forward-unknown-to-host-linker " +
		"-allow-unsupported-compiler --allow-unsupported-compiler -link --link", false, ignore},
}

// ParseBuild reads nvcc's common flags and file names. A flag that it does not know is an error.
func ParseBuild(args []string) (*Build, error) {
	b := &Build{}
	if err := b.parse(args); err != nil {
		return nil, err
	}
	if b.version {
		return b, nil
	}
	return b, b.finish()
}

const cudaRelease = "12.8.0"

// Version returns what --version prints, or "" if it was not given. Build scripts read the release from it.
func (b *Build) Version() string {
	if !b.version {
		return ""
	}
	// CMake knows nvcc by the words of the first line.
	return "streamsim cc, which stands in for nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release 12.8, V" + cudaRelease + "\n"
}

func (b *Build) parse(args []string) error {
	for len(args) > 0 {
		used, err := b.parseOne(args)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		args = args[used:]
	}
	return nil
}

func findFlag(name string) (flag, bool) {
	if name == "-optf" || name == "--options-file" { // in the table, it would make the table depend on itself
		return flag{name, true, (*Build).readOptions}, true
	}
	i := slices.IndexFunc(flags, func(f flag) bool { return slices.Contains(strings.Fields(f.names), name) })
	if i < 0 {
		return flag{}, false
	}
	return flags[i], true
}

func (b *Build) parseOne(args []string) (used int, err error) {
	arg := args[0]
	if !strings.HasPrefix(arg, "-") {
		if !b.takeLibrary(libraryName(arg)) {
			b.inputs = append(b.inputs, input{arg: arg})
		}
		return 1, nil
	}
	name, value, attached := strings.Cut(arg, "=")
	f, known := findFlag(name)
	if !known && len(arg) > 2 && strings.Contains("IDULlO", arg[1:2]) {
		f, known = findFlag(arg[:2])
		value, attached = arg[2:], true
	}
	switch {
	case !known && (isForHost(arg) || b.forwards && !slices.Contains(otherProducts, name)):
		return 1, b.hostOption(arg)
	case !known:
		return 0, errors.New("not a flag that streamsim cc supports; -Xcompiler passes one to the host compiler")
	case !f.valued && attached:
		return 0, errors.New("takes no value")
	case !f.valued || attached:
		return 1, f.apply(b, value)
	case len(args) < 2:
		return 0, errors.New("needs a value")
	}
	return 2, f.apply(b, args[1])
}

// otherProducts are nvcc's flags for what only a GPU could use, or that would otherwise mean something else to clang.
var otherProducts = strings.Fields("-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir --optix-ir -run --run -dryrun --dryrun")

func isForHost(arg string) bool {
	prefixes := []string{"-pthread", "-W", "-f", "-march=", "-mtune=", "-mcpu="}
	return arg != "-fatbin" && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
}

func (b *Build) hostOptions(value string) error {
	for word := range strings.FieldsSeq(value) {
		options := strings.Split(word, ",")
		if strings.HasPrefix(word, "-Wl,") {
			options = []string{word}
		}
		for _, option := range options {
			if err := b.hostOption(option); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Build) hostOption(option string) error {
	switch {
	case strings.Contains(option, "sanitize") || strings.HasPrefix(option, "-flto") || option == "-static":
		return fmt.Errorf("%s would keep loads and stores from the checker", option)
	case option == "-fopenmp=libgomp":
		b.compile = append(b.compile, "-fopenmp")
	case option == "-lgomp":
		return b.addLibraries("gomp")
	case strings.HasPrefix(option, "-Wl,"):
		b.link = append(b.link, option)
	case option != "":
		b.compile = append(b.compile, option)
	}
	return nil
}

func (b *Build) setCompiler(path string) error {
	if !isToolkitBin(path) && !isToolkitBin(filepath.Dir(path)) {
		b.compiler = path
	}
	return nil
}

func (b *Build) setLanguage(language string) error {
	if b.language = language; !slices.Contains([]string{"cu", "c++", "c"}, language) {
		return errors.New("want cu, c++ or c")
	}
	return nil
}

func (b *Build) setRelocatable(value string) error {
	switch value {
	case "true":
		return relocatable(b, "")
	case "false":
		return nil
	}
	return errors.New("want true or false")
}

func (b *Build) setDefaultStream(kind string) error {
	switch kind {
	case "per-thread":
		b.preprocess = append(b.preprocess, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")
	case "legacy", "null":
	default:
		return errors.New("want legacy or per-thread")
	}
	return nil
}

// llvmOpenMP has the functions of GCC's library too, and unlike that it says how its threads synchronise.
const llvmOpenMP = ":libomp.so.5"

func (b *Build) addLibraries(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		if name == "gomp" {
			name = llvmOpenMP
		}
		if !b.takeLibrary(name) {
			b.inputs = append(b.inputs, input{arg: "-l" + name})
		}
	}
	return nil
}

var languages = map[string]string{
	".cu": "cu", ".cpp": "c++", ".cc": "c++", ".cxx": "c++", ".c": "c", ".o": "", ".a": "", ".so": "",
}

func (b *Build) finish() error {
	files, sources := 0, 0
	for i, in := range b.inputs {
		if strings.HasPrefix(in.arg, "-") {
			continue
		}
		files++
		if filepath.Clean(in.arg) == filepath.Clean(b.output) {
			return fmt.Errorf("the output would overwrite %s", in.arg)
		}
		language, known := languages[filepath.Ext(in.arg)]
		switch {
		case b.goal == archive && known && language == "" && filepath.Ext(in.arg) != ".o":
			return fmt.Errorf("%s: -lib takes sources and .o files", in.arg)
		case known && language == "", strings.Contains(filepath.Base(in.arg), ".so."):
			continue
		case !known && b.language == "":
			return fmt.Errorf("%s: not a .cu, .cpp, .c, .o, .a or .so file; -x gives its language", in.arg)
		}
		b.inputs[i].language = cmp.Or(b.language, language)
		sources++
	}
	switch {
	case files == 0 || b.goal >= objects && sources == 0:
		return errors.New("no files to build")
	case b.goal >= objects && b.output != "" && sources > 1:
		return errors.New("-o names one file, but -c, -E or -M would make several")
	case b.goal == rules && slices.Contains(b.dependencies, "-MF") && sources > 1:
		return errors.New("-MF names one file, but -M would make several")
	}
	return nil
}
