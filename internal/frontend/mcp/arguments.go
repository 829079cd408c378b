package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// schema is the part of JSON Schema that every client understands: one type, and no alternatives or references.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

// undescribed returns the schema without its descriptions, at any depth.
func (s schema) undescribed() schema {
	s.Description = ""
	if s.Items != nil {
		s.Items = new(s.Items.undescribed())
	}
	s.Properties = maps.Clone(s.Properties)
	for name, property := range s.Properties {
		s.Properties[name] = property.undescribed()
	}
	return s
}

// parameter is an optional argument of a tool: how it is described, and where its value goes.
type parameter struct {
	name   string
	schema schema
	// want names the JSON type in an error.
	want string
	// store reports whether a value, which is not null, has that type.
	store func(value json.RawMessage) bool
}

func schemaOf(parameters []parameter) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range parameters {
		object.Properties[p.name] = p.schema
	}
	return object
}

func textParameter[T string | *string](name string, into *T, description string, choices ...string) parameter {
	s := schema{Type: "string", Description: description, Enum: choices}
	return parameter{name, s, "a string", func(value json.RawMessage) bool { return json.Unmarshal(value, into) == nil }}
}

func textsParameter(name string, into *[]string, description string) parameter {
	s := schema{Type: "array", Description: description, Items: &schema{Type: "string"}}
	return parameter{name, s, "an array of strings", func(value json.RawMessage) bool {
		var items []*string
		if json.Unmarshal(value, &items) != nil || slices.Contains(items, nil) {
			return false
		}
		for _, item := range items {
			*into = append(*into, *item)
		}
		return true
	}}
}

func booleanParameter(name string, into *bool, description string) parameter {
	s := schema{Type: "boolean", Description: description}
	return parameter{name, s, "a boolean", func(value json.RawMessage) bool { return json.Unmarshal(value, into) == nil }}
}

// integerParameter takes 3.0 too, as JSON Schema does: some clients have only floating-point numbers.
func integerParameter(name string, into **int, description string) parameter {
	return parameter{name, schema{Type: "integer", Description: description}, "an integer", func(value json.RawMessage) bool {
		var number float64
		if json.Unmarshal(value, &number) != nil || number != math.Trunc(number) {
			return false
		}
		*into = new(int(min(max(number, math.MinInt32), math.MaxInt32)))
		return true
	}}
}

func objectParameter(name string, into *map[string]json.RawMessage, description string, properties map[string]schema) parameter {
	s := schema{Type: "object", Description: description, Properties: properties}
	return parameter{name, s, "an object", func(value json.RawMessage) bool { return json.Unmarshal(value, into) == nil }}
}

// decode stores the arguments, and returns the names of those that no parameter takes. A null is as good as absent.
// The error names each argument of the wrong JSON type, but quotes no value, which might be a secret.
func decode(arguments json.RawMessage, parameters []parameter) (unknown []string, err error) {
	var values map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &values) != nil {
		return nil, fmt.Errorf("the arguments must be an object, not %s", typeOf(arguments))
	}
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, p := range parameters {
		if value, ok := values[p.name]; ok && !p.store(value) {
			err = errors.Join(err, fmt.Errorf("%s must be %s, not %s", p.name, p.want, typeOf(value)))
		}
		delete(values, p.name)
	}
	return slices.Sorted(maps.Keys(values)), err
}

func typeOf(value json.RawMessage) string {
	switch bytes.TrimSpace(value)[0] {
	case '"':
		return "a string"
	case '{':
		return "an object"
	case '[':
		return "this array"
	case 't', 'f':
		return "a boolean"
	default:
		return "this number"
	}
}

// unknownDetail puts the valid names first, so that they survive a cut.
func unknownDetail(unknown []string, parameters []parameter) string {
	names := lists.Map(parameters, func(p parameter) string { return p.name })
	return fmt.Sprintf("The arguments are %s. Rename or remove: %s.", strings.Join(names, ", "), strings.Join(unknown, ", "))
}
