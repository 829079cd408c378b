package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// keyVerify names the table [tool.shadowlens.verify]. It is no part of a Config, since a patch may change that.
const keyVerify = "verify"

// VerifyCommands returns the commands of [tool.shadowlens.verify] in the text of a pyproject.toml.
// Only those of a trusted project may run. Faults in the rest of the file are not its concern.
func VerifyCommands(pyproject []byte) ([]string, error) {
	tools, err := parseTools(pyproject)
	if err != nil && bytes.Contains(pyproject, []byte("shadowlens."+keyVerify)) {
		return nil, err
	}
	table, _ := tools["shadowlens"].(map[string]any)
	return decodeVerify(asJSON(table))
}

// decodeVerify reads the verify table among the values of [tool.shadowlens].
func decodeVerify(values map[string]json.RawMessage) (commands []string, err error) {
	value, present := values[keyVerify]
	if !present {
		return nil, nil
	}
	err = decode(value, "a table", func(table map[string]json.RawMessage) error {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			if key != "commands" {
				return fmt.Errorf("%q is no setting: remove it, or use commands", key)
			}
			if commands, err = decodeCommands(table[key]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("[tool.shadowlens.verify] in pyproject.toml: %w", err)
	}
	return commands, nil
}

func decodeCommands(value json.RawMessage) ([]string, error) {
	var commands []string
	if json.Unmarshal(value, &commands) != nil || len(commands) == 0 {
		return nil, errors.New("commands must be a list of one or more strings")
	}
	for i, command := range commands {
		if strings.TrimSpace(command) == "" || strings.Contains(command, "\x00") {
			return nil, fmt.Errorf("command %d is blank or holds a NUL: remove it", i+1)
		}
	}
	return commands, nil
}
