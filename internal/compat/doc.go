// Package compat tests that what worked with the first release still works: its interfaces, the files that its users have, and its daemon.
//
// The files in testdata were recorded from that release's program, by the same code that now questions today's.
// So they do not change with the product. To record a new question, run `make build` in a checkout of the release, and here
//
//	go test ./internal/compat -release /path/to/checkout
package compat
