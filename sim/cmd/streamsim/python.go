package main

import (
	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/torch"
)

func pythonCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "python [python's arguments]",
		Short: "Run Python with simulated CUDA devices for PyTorch",
		Long: `Run the python on the path, or the one that STREAMSIM_PYTHON names, so that the
CPU-only build of PyTorch has CUDA. Each finding is printed with its Python
stacks, and the status is then 66.

The first use with each PyTorch builds a library, which needs a C++ compiler.`,
		Example: `  streamsim python train.py
  streamsim python -m pytest
  streamsim python -m torch.distributed.run --nproc-per-node 2 train.py`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			installation, err := torch.Prepare(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			status, err := installation.Run(args)
			if err == nil && status != 0 {
				return exitStatus(status)
			}
			return err
		},
	}
}
