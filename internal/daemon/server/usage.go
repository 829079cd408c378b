package server

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"runtime/pprof"

	"shadowlens/internal/daemon/wire"
)

// measureUsage collects garbage first, so that the figures show only what is still held.
func measureUsage(context.Context, wire.Peer, none) (wire.Usage, error) {
	runtime.GC()
	runtime.GC() // A sync.Pool keeps its contents through one collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	descriptors, err := os.ReadDir("/dev/fd")
	if err != nil {
		return wire.Usage{}, err
	}
	usage := wire.Usage{HeapBytes: stats.HeapAlloc, Goroutines: runtime.NumGoroutine(), Descriptors: len(descriptors)}
	var profile bytes.Buffer
	err = pprof.WriteHeapProfile(&profile)
	usage.HeapProfile = profile.Bytes()
	return usage, err
}
