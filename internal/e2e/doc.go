// Package e2e tests the engine with the real checkers, and holds its answers to their command lines.
package e2e
