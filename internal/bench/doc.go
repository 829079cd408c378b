// Package bench holds the benchmarks, which drive the built binary on real packages from conda-forge.
// Run them with make bench. docs/performance.md has their method and results.
package bench
