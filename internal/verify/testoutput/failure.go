// Package testoutput recognises what went wrong, and where, in the output of test runners, compilers and linters.
package testoutput

// Failure is one failed test or one complaint of a tool.
type Failure struct {
	// Test is the test's name as its runner prints it, without the file: "TestCart::test_total[1]", "TestTotal/empty".
	// It is empty for anything but a test.
	Test string `json:"test,omitempty"`
	// File is relative to the directory of the run. It is empty if the output names no file that exists there.
	File string `json:"file,omitempty"`
	// Line and Column count from 1, and are 0 when unknown. For a test they give the failing line in the test's own file.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Message is one line.
	Message string `json:"message,omitempty"`
}
