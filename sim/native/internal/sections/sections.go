// Package sections names the parts of a program that hold the variables of kernels. The driver tells those from the host's by them.
package sections

// The sections. The variables with no first value may be huge, and those in Zeros take no room in a file.
const (
	Device  = "streamsim_device"
	Zeros   = "streamsim_zeros"
	Managed = "streamsim_managed"
)

// DevicePrefix begins the symbol of a variable or a function of the device's. The rest is the symbol of the host's own, if it has one.
const DevicePrefix = "streamsim.device."
