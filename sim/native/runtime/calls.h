// The driver's calls. Package calls has each one's arguments: a pointer among them is an output.
#pragma once

namespace streamsim {

struct Call {
  const char *name;
};

#define STREAMSIM_CALL(name) constexpr Call go##name = {#name};

STREAMSIM_CALL(Close)
STREAMSIM_CALL(BeforeExec)
STREAMSIM_CALL(Advance)
STREAMSIM_CALL(FinishQueuedWork)
STREAMSIM_CALL(Access)
STREAMSIM_CALL(FollowsAllWork)
STREAMSIM_CALL(InLaunchKernel)
STREAMSIM_CALL(Release)
STREAMSIM_CALL(Acquire)
STREAMSIM_CALL(DropOrder)
STREAMSIM_CALL(Atomic)
STREAMSIM_CALL(Fence)
STREAMSIM_CALL(Post)
STREAMSIM_CALL(Take)
STREAMSIM_CALL(BeginWait)
STREAMSIM_CALL(EndWait)

STREAMSIM_CALL(Stacks)
STREAMSIM_CALL(LabelThread)
STREAMSIM_CALL(NameHandle)
STREAMSIM_CALL(Drain)
STREAMSIM_CALL(CountFindings)
STREAMSIM_CALL(BeginExpected)
STREAMSIM_CALL(EndExpected)
STREAMSIM_CALL(WillClose)

STREAMSIM_CALL(Reject)
STREAMSIM_CALL(LastError)
STREAMSIM_CALL(CheckDevice)
STREAMSIM_CALL(DeviceCount)
STREAMSIM_CALL(GetDevice)
STREAMSIM_CALL(SetDevice)
STREAMSIM_CALL(DeviceSynchronize)
STREAMSIM_CALL(DeviceReset)
STREAMSIM_CALL(PeerAccess)
STREAMSIM_CALL(PoolAccess)
STREAMSIM_CALL(MemInfo)

STREAMSIM_CALL(Alloc)
STREAMSIM_CALL(AllocAsync)
STREAMSIM_CALL(Free)
STREAMSIM_CALL(FreeAsync)
STREAMSIM_CALL(Register)
STREAMSIM_CALL(Unregister)
STREAMSIM_CALL(FindBlock)
STREAMSIM_CALL(InReach)
STREAMSIM_CALL(Symbol)
STREAMSIM_CALL(Copy)
STREAMSIM_CALL(CopyPeer)
STREAMSIM_CALL(Fill)
STREAMSIM_CALL(OpenRegExpose)
STREAMSIM_CALL(OpenRegFree)
STREAMSIM_CALL(OpenRegCopy)

STREAMSIM_CALL(StreamCreate)
STREAMSIM_CALL(StreamDestroy)
STREAMSIM_CALL(StreamQuery)
STREAMSIM_CALL(StreamSynchronize)
STREAMSIM_CALL(StreamWait)
STREAMSIM_CALL(EmptyItem)
STREAMSIM_CALL(StreamInfo)
STREAMSIM_CALL(EventCreate)
STREAMSIM_CALL(EventDestroy)
STREAMSIM_CALL(EventRecord)
STREAMSIM_CALL(EventQuery)
STREAMSIM_CALL(EventSynchronize)
STREAMSIM_CALL(EventElapsed)
STREAMSIM_CALL(BeginCapture)
STREAMSIM_CALL(EndCapture)
STREAMSIM_CALL(ExchangeCaptureMode)
STREAMSIM_CALL(GraphInstantiate)
STREAMSIM_CALL(GraphUpload)
STREAMSIM_CALL(GraphLaunch)
STREAMSIM_CALL(GraphDestroy)
STREAMSIM_CALL(CaptureInfo)
STREAMSIM_CALL(Launch)
STREAMSIM_CALL(Callback)

STREAMSIM_CALL(Framework)

}  // namespace streamsim
