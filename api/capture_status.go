package api

import (
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A CaptureStatus is a stream's state of capture.
type CaptureStatus uint8

// The states.
const (
	NotCapturing CaptureStatus = iota
	Capturing
	CaptureInvalidated
)

// Capture returns the stream's state of capture, and an id of that capture.
func (s *Stream) Capture() (id uint64, status CaptureStatus) {
	h := s.owner().enter("Stream.Capture")
	defer h.leave()
	h.step(trace.OpInspect)
	return s.captureStatus()
}

// CaptureInfo is cudaStreamGetCaptureInfo: [Stream.Capture] as a runtime call. On the
// legacy stream it fails while a blocking stream captures, and spoils nothing (A46).
func (s *Stream) CaptureInfo() (id uint64, status CaptureStatus, err error) {
	const call = "Stream.CaptureInfo"
	h := s.owner().enter(call)
	defer h.leave()
	h.step(trace.OpInspect)
	id, status = s.captureStatus()
	legacy := s.queue.Kind == actors.Legacy
	if legacy {
		s.run.readCaptures()
	}
	if err := h.admit(call); err != nil {
		return 0, NotCapturing, err
	}
	if legacy && s.device.hasCapture(true) {
		return 0, NotCapturing, h.reject(call, "A46", ErrCaptureImplicit, "the legacy stream cannot be asked while a blocking stream is capturing")
	}
	return id, status, h.checkLife(call, "stream", s.life, s.queue.Info)
}

func (s *Stream) captureStatus() (id uint64, status CaptureStatus) {
	s.run.w.Journal.Touch(uint64(s.queue.ID), false)
	s.run.w.Journal.About(s.queue.Info, nil, nil)
	if s.run.rare != nil && s.run.rare.everCaptured {
		s.run.w.Journal.Varies()
	}
	switch b := s.capturing(); {
	case b == nil:
		return 0, NotCapturing
	case b.capture.spoiled:
		return b.capture.id, CaptureInvalidated
	default:
		return b.capture.id, Capturing
	}
}

// Capturing reports whether any of the device's streams is in a capture. It is
// for an allocator, which must not wait for the device then (C22).
func (d *Device) Capturing() bool {
	h := d.owner().enter("Device.Capturing")
	defer h.leave()
	h.step(trace.OpInspect)
	d.run.readCaptures()
	return d.hasCapture(false)
}

func (d *Device) hasCapture(blockingOnly bool) bool {
	return d.run.rare != nil && slices.ContainsFunc(d.run.rare.captures, func(c *capture) bool { return c.includes(d, blockingOnly) })
}
