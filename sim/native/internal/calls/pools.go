//go:build linux

package calls

import (
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
)

var poolCalls = table{
	"PoolCreate":     giving(func(c caller, r *request) (driver.Handle, error) { return c.CreatePool(r.Int(), r.count()) }),
	"PoolDestroy":    checked(func(c caller, r *request) error { return c.DestroyPool(r.handle()) }),
	"PoolCurrent":    giving(func(c caller, r *request) (driver.Handle, error) { return c.CurrentPool(r.Int()) }),
	"PoolSetCurrent": checked(func(c caller, r *request) error { return c.SetCurrentPool(r.Int(), r.handle()) }),
	"PoolAccess":     giving(func(c caller, r *request) (api.Access, error) { return c.PoolAccess(r.handle(), r.Int()) }),
	"PoolSetAccess":  checked(func(c caller, r *request) error { return c.SetPoolAccess(r.handle(), r.Int(), r.access()) }),
	"PoolGet":        giving(func(c caller, r *request) (uint64, error) { return c.PoolAttribute(r.handle(), r.Int()) }),
	"PoolSet":        checked(func(c caller, r *request) error { return c.SetPoolAttribute(r.handle(), r.Int(), r.count()) }),
	"PoolTrim":       checked(func(c caller, r *request) error { return c.TrimPool(r.handle(), r.count()) }),

	"GraphMemoryGet":  giving(func(c caller, r *request) (uint64, error) { return c.GraphMemory(r.Int(), r.Int()) }),
	"GraphMemorySet":  checked(func(c caller, r *request) error { return c.SetGraphMemory(r.Int(), r.Int(), r.count()) }),
	"GraphMemoryTrim": checked(func(c caller, r *request) error { return c.TrimGraphMemory(r.Int()) }),
}

var mappingCalls = table{
	"AddressReserve":  giving(func(c caller, r *request) (uintptr, error) { return c.ReserveAddresses(r.Word(), r.Word()) }),
	"AddressFree":     checked(func(c caller, r *request) error { return c.FreeAddresses(r.Word(), r.Word()) }),
	"PhysicalCreate":  giving(func(c caller, r *request) (driver.Handle, error) { return c.CreatePhysical(r.Word(), r.Int()) }),
	"PhysicalDevice":  giving(func(c caller, r *request) (int, error) { return c.PhysicalDevice(r.handle()) }),
	"PhysicalRelease": checked(func(c caller, r *request) error { return c.ReleasePhysical(r.handle()) }),
	"Map":             checked(func(c caller, r *request) error { return c.MapPhysical(r.Word(), r.Word(), r.handle()) }),
	"Unmap":           checked(func(c caller, r *request) error { return c.Unmap(r.Word(), r.Word()) }),
	"MappingAccess":   giving(func(c caller, r *request) (api.Access, error) { return c.MappingAccess(r.Word(), r.Int()) }),
	"MappingSetAccess": checked(func(c caller, r *request) error {
		return c.SetMappingAccess(r.Word(), r.Word(), r.Int(), r.access())
	}),
}

func (r *request) count() uint64 { return uint64(r.Word()) }

// access keeps a value that is out of range so, for the api to reject.
func (r *request) access() api.Access { return api.Access(min(r.Word(), 0xff)) }
