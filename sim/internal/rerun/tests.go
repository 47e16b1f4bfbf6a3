package rerun

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// SocketVariable is set for Go tests that the streamsim command has started. Each
// call of sim.Test then connects to that path, and answers questions in place of its search.
const SocketVariable = "STREAMSIM_DEBUGGER"

// Serve is the test's side. It returns when the command has no more to ask.
func Serve(socket, test string, answer func(Question) Answer) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	in, out := gob.NewDecoder(conn), gob.NewEncoder(conn)
	err = out.Encode(test)
	for err == nil {
		var q Question
		err = in.Decode(&q)
		if err == nil {
			err = out.Encode(answer(q))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// RunsGoTests reports whether a command is `go test`, `streamsim go test`, or a binary that they build.
func RunsGoTests(command []string) bool {
	name := func(i int) string { return strings.TrimSuffix(filepath.Base(command[i]), ".exe") }
	test := slices.Index(command, "test")
	return strings.HasSuffix(name(0), ".test") || test > 0 && name(test-1) == "go"
}

// RunPattern returns the argument of -run that picks just one test.
func RunPattern(test string) string {
	levels := strings.Split(test, "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	return strings.Join(levels, "/")
}

// windDown is how long the tests have to end once nothing more is asked of them.
const windDown = 5 * time.Second

// GoTests runs a command, and yields the program of each call of sim.Test that it makes, or only those of one
// test if that is named. A program answers until the next is asked for. To make no call is an error.
func GoTests(ctx context.Context, command []string, test string) iter.Seq2[*Program, error] {
	return func(yield func(*Program, error) bool) {
		tests, err := startTests(ctx, command, test)
		if err != nil {
			yield(nil, err)
			return
		}
		defer tests.stop()
		for called := false; ; called = true {
			conn, err := tests.listener.Accept()
			if err != nil {
				<-tests.ended
				if !called {
					yield(nil, fmt.Errorf("%s made no call of sim.Test:\n%s", command[0], bytes.TrimSpace(tests.output.Bytes())))
				}
				return
			}
			more := yield(tests.programOf(conn))
			_ = conn.Close()
			if !more {
				return
			}
		}
	}
}

// goTests is a running command.
type goTests struct {
	dir      string
	listener net.Listener
	kill     context.CancelFunc
	ended    chan struct{}
	output   bytes.Buffer // it may be read once the command has ended
}

func startTests(ctx context.Context, command []string, test string) (*goTests, error) {
	dir, err := os.MkdirTemp("", "streamsim-")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	t := &goTests{dir: dir, listener: listener, ended: make(chan struct{})}
	args := append(slices.Clone(command[1:]), "-test.timeout=0")
	if test != "" {
		args = append(args, "-test.run="+RunPattern(test))
	}
	ctx, t.kill = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, command[0], args...)
	cmd.Env = append(os.Environ(), SocketVariable+"="+socket)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &t.output, &t.output, time.Second
	go func() {
		err := cmd.Run()
		if err != nil {
			fmt.Fprintln(&t.output, err)
		}
		_ = listener.Close()
		close(t.ended)
	}()
	return t, nil
}

func (t *goTests) stop() {
	_ = t.listener.Close()
	timer := time.AfterFunc(windDown, t.kill)
	<-t.ended
	timer.Stop()
	t.kill()
	_ = os.RemoveAll(t.dir)
}

func (t *goTests) programOf(conn net.Conn) (*Program, error) {
	in, out := gob.NewDecoder(conn), gob.NewEncoder(conn)
	p := &Program{Answer: func(q Question) (a Answer) {
		err := out.Encode(q)
		if err == nil {
			err = in.Decode(&a)
		}
		if err != nil {
			return Answer{Err: "the test has stopped answering: " + err.Error()}
		}
		return a
	}}
	return p, in.Decode(&p.Name)
}
