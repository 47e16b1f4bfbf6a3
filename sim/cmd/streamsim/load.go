package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// fileFlags are the flags that override the `option` lines of a litmus file.
// Every command that reads one gets them from addFileFlags.
type fileFlags struct {
	cmd     *cobra.Command
	rules   string
	stalls  bool
	options []string
}

func addFileFlags(cmd *cobra.Command) *fileFlags {
	f := &fileFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&f.rules, "rules", "", "rule `set`: driver, or strict for only what the documents promise")
	flags.BoolVar(&f.stalls, "stalls", false, "also try stalling each call that may block")
	flags.StringArrayVar(&f.options, "option", nil, "set any option of the file, as `NAME=VALUE`")
	completeWords(cmd, "rules", "driver", "strict")
	completeWords(cmd, "option", "leaks=on", "uninitialized=on", "grain=message", "faults=1", "capacity=")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"litmus"}, cobra.ShellCompDirectiveFilterFileExt)
	return f
}

func completeWords(cmd *cobra.Command, flag string, words ...string) {
	// This fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// settings returns the flags that were given, each as NAME=VALUE.
func (f *fileFlags) settings() []string {
	var settings []string
	if f.cmd.Flags().Changed("rules") {
		settings = append(settings, "rules="+f.rules)
	}
	if f.stalls {
		settings = append(settings, "stalls=on")
	} else if f.cmd.Flags().Changed("stalls") {
		settings = append(settings, "stalls=off")
	}
	return append(settings, f.options...)
}

// load parses the file at path, or standard input for "-", and applies the flags.
func (f *fileFlags) load(path string) (*litmus.File, error) {
	in := f.cmd.InOrStdin()
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = opened.Close() }()
		if info, err := opened.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a directory, which only 'streamsim test' takes", path)
		}
		in = opened
	}
	file, err := litmus.Parse(path, in)
	if err != nil {
		if isTrace(path) {
			return nil, fmt.Errorf("%s is a trace, and this needs a litmus file; 'streamsim debug' and 'streamsim view' open traces", path)
		}
		return nil, err
	}
	return file, f.apply(&file.Options)
}

func isTrace(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	_, err := tracefile.Open(path)
	return err == nil
}

// compile is load, and then litmus.Compile.
func (f *fileFlags) compile(path string) (*litmus.Program, error) {
	file, err := f.load(path)
	if err != nil {
		return nil, err
	}
	return litmus.Compile(file)
}

func (f *fileFlags) apply(options *litmus.Options) error {
	for _, setting := range f.settings() {
		name, value, _ := strings.Cut(setting, "=")
		if err := options.Set(name, value); err != nil {
			return fmt.Errorf("bad flag: %w", err)
		}
	}
	return nil
}

// refuseOverwrite fails if writing an output would replace an input.
func refuseOverwrite(inputs []string, outputs ...string) error {
	for _, output := range outputs {
		written, err := os.Stat(output)
		if err != nil {
			continue
		}
		for _, input := range inputs {
			if read, err := os.Stat(input); err == nil && os.SameFile(read, written) {
				return fmt.Errorf("will not write over the input %s", input)
			}
		}
	}
	return nil
}
