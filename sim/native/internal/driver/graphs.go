//go:build linux

package driver

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

type graph struct{ *api.Graph }

// These are in the order of CUDA's values.
var (
	captureModes    = []api.CaptureMode{api.CaptureGlobal, api.CaptureThreadLocal, api.CaptureRelaxed}
	captureStatuses = []api.CaptureStatus{api.NotCapturing, api.Capturing, api.CaptureInvalidated}
)

func (c call) checkCaptureMode(mode int) error {
	if mode < 0 || mode >= len(captureModes) {
		return c.reject(api.ErrInvalidValue, "%d is not a capture mode", mode)
	}
	return nil
}

// BeginCapture starts a capture on a stream. The mode is a cudaStreamCaptureMode.
func (from Caller) BeginCapture(handle Handle, mode int) error {
	return from.serve(onStream(handle, func(c call, s stream) error {
		if err := c.checkCaptureMode(mode); err != nil {
			return err
		}
		c.hasGraphs = true
		return s.BeginCapture(captureModes[mode])
	}))
}

// EndCapture returns the graph that a stream has captured.
func (from Caller) EndCapture(handle Handle) (made Handle, err error) {
	err = from.serve(onStream(handle, func(c call, s stream) error {
		made, err = c.addGraph(s.EndCapture())
		return err
	}))
	return made, err
}

// CaptureInfo returns a stream's cudaStreamCaptureStatus, and the id of its capture.
func (from Caller) CaptureInfo(handle Handle) (status int, id uint64, err error) {
	err = from.serve(onStream(handle, func(_ call, s stream) error {
		capture, state, err := s.CaptureInfo()
		status, id = slices.Index(captureStatuses, state), capture
		return err
	}))
	return status, id, err
}

func (c call) capturing(s stream) bool {
	if !c.hasGraphs {
		return false // This saves the step that asking takes.
	}
	_, status := s.Capture()
	return status != api.NotCapturing
}

// ExchangeCaptureMode sets the thread's cudaStreamCaptureMode, and returns the one before.
func (from Caller) ExchangeCaptureMode(mode int) (previous int, err error) {
	err = from.serve(func(c call) error {
		if err := c.checkCaptureMode(mode); err != nil {
			return err
		}
		previous = slices.Index(captureModes, c.host.ExchangeCaptureMode(captureModes[mode]))
		return nil
	})
	return previous, err
}

// InstantiateGraph returns a graph with the same work, whose launches are its own.
func (from Caller) InstantiateGraph(handle Handle, options ...api.Option) (executable Handle, err error) {
	err = from.serve(func(c call) error {
		return c.graphs.with(c, handle, func(g graph) error {
			return c.constructing(func() error {
				made, err := g.Instantiate(options...)
				if err == nil {
					executable = c.graphs.add(graph{made})
				}
				return err
			})
		})
	})
	return executable, err
}

// UploadGraph enqueues the upload of a graph.
func (from Caller) UploadGraph(handle, streamHandle Handle) error {
	return from.serve(onStream(streamHandle, func(c call, s stream) error {
		return c.graphs.with(c, handle, func(g graph) error {
			if c.oldToken {
				return c.enqueueNothing(s)
			}
			return g.Upload(s.Stream)
		})
	}))
}

// LaunchGraph enqueues a graph on a stream.
func (from Caller) LaunchGraph(handle, streamHandle Handle) error {
	return from.serve(onStream(streamHandle, func(c call, s stream) error {
		return c.graphs.with(c, handle, func(g graph) error {
			err := g.Launch(s.Stream)
			if err == nil {
				c.followLaunch(g)
			}
			return err
		})
	}))
}

// followLaunch does for the nodes of a launch what the driver does after the calls that they were made from.
func (c call) followLaunch(g graph) {
	for value := range g.Tags() {
		tag := value.(*nodeTag)
		c.checkCapturedUses(tag.uses)
		if tag.memory != nil {
			_ = c.memory.retire(tag.memory, nil) // An allocation may free what the last launch left.
		}
		if tag.memory != nil && !tag.frees {
			c.memory.take(tag.memory)
		}
	}
}

// DestroyGraph withdraws a graph's handle. Its launches still run.
func (from Caller) DestroyGraph(handle Handle) error {
	return from.serve(func(c call) error {
		return c.graphs.destroy(c, handle, func(g graph) error {
			err := g.Destroy()
			if err == nil {
				c.nodes.forget(g.Graph)
			}
			return err
		})
	})
}
