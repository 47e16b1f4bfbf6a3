package tracefile

import (
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

// dirVariable names the directory for the traces of failing tests, or is "off".
const dirVariable = "STREAMSIM_TRACES"

// A Test is what [Leave] needs of a *testing.T or of a property's T.
type Test interface{ Name() string }

// Leave writes the trace of a failing test where the user has asked for it, and
// returns the line to log, or "" if traces are off. The test has failed already,
// so an error is only put in that line. The token may be empty.
func Leave(t Test, token string, write func(*Writer) error) string {
	if os.Getenv(dirVariable) == "off" {
		return ""
	}
	path, err := pathFor(t, token)
	if err == nil {
		err = writeFile(path, Info{Program: t.Name(), Token: token}, write)
	}
	if err != nil {
		return "no trace was written: " + err.Error()
	}
	return "trace for streamsim debug and streamsim view: " + path
}

func writeFile(path string, info Info, write func(*Writer) error) error {
	w, err := Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	err = write(w)
	if err != nil {
		return err
	}
	return w.Finish(info)
}

var unportable = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// pathFor returns a path that outlives the test, and that no other failure has.
func pathFor(t Test, token string) (string, error) {
	dir, err := dirFor(t)
	if err != nil {
		return "", err
	}
	// Packages share the directory, and a test can check several programs.
	pkg, _ := os.Getwd()
	sum := crc32.ChecksumIEEE([]byte(pkg + "\x00" + t.Name() + "\x00" + token))
	name := unportable.ReplaceAllString(t.Name(), "_")
	path, err := filepath.Abs(filepath.Join(dir, fmt.Sprintf("%.100s-%08x.trace", name, sum)))
	if err != nil {
		return "", err
	}
	return path, os.MkdirAll(dir, 0o777)
}

// temporaryDir is made once, so that a failure which is reported again replaces its trace.
var temporaryDir = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "streamsim-") })

func dirFor(t Test) (string, error) {
	dir := os.Getenv(dirVariable)
	if dir != "" {
		return dir, nil
	}
	wanted := flag.Lookup("test.artifacts")
	test, hasArtifacts := t.(interface{ ArtifactDir() string })
	if hasArtifacts && wanted != nil && wanted.Value.String() == "true" {
		return test.ArtifactDir(), nil
	}
	return temporaryDir()
}
