// Package testoutput recognises what went wrong, and where, in the output of test runners, compilers and linters.
package testoutput
