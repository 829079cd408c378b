// Package bench holds the benchmarks, which drive the built binary on real packages from conda-forge.
// Run them with make bench. They write their results into docs/performance.md, which also has their method.
package bench
