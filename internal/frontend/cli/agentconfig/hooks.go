package agentconfig

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// hookCommand matches a command line that runs the hook, under any directory or wrapper and with any flags.
var hookCommand = regexp.MustCompile(`(^|[\s/"';&|(])` + Program + `["']?(\s+--log-level\s+\w+|\s+--\S+)*\s+hook($|[\s"';&|)])`)

// commandSeparator matches what joins two commands in a shell; the & of 2>&1 does not.
var commandSeparator = regexp.MustCompile(`[;|\n]|[^>]&[^>]`)

// hooks are the calls of `shadowlens hook` in a client's own format.
type hooks struct {
	// grouped says that an event lists groups, each with a matcher and handlers, and not the handlers themselves.
	grouped bool
	// unit is the unit in which the client's file states a timeout.
	unit   time.Duration
	events []event
}

type event struct {
	name, matcher string
	timeout       time.Duration
}

func (h hooks) entry(e event) object {
	handler := object{{"command", Program + " hook"}, {"timeout", int64(e.timeout / h.unit)}}
	if !h.grouped {
		return handler
	}
	group := object{{"hooks", array{append(object{{"type", "command"}}, handler...)}}}
	if e.matcher != "" {
		group = append(object{{"matcher", e.matcher}}, group...)
	}
	return group
}

func (h hooks) addOne(text string, root *node) (string, error) {
	table, err := root.member("hooks", '{')
	if err != nil {
		return text, err
	}
	for _, e := range h.events {
		list, calls, err := h.calls(table, e.name)
		switch {
		case err != nil:
			return text, err
		case len(calls) > 0:
			continue
		case table == nil:
			return insert(text, root, member{"hooks", object{{e.name, array{h.entry(e)}}}}), nil
		case list == nil:
			return insert(text, table, member{e.name, array{h.entry(e)}}), nil
		default:
			return insert(text, list, member{value: h.entry(e)}), nil
		}
	}
	return text, nil
}

// removeOne also looks under events that the user added. It leaves a call that shares its line with another command.
func (h hooks) removeOne(text string, root *node) (string, error) {
	table, err := root.member("hooks", '{')
	if err != nil || table == nil {
		return text, err
	}
	for _, list := range table.children {
		_, calls, err := h.calls(table, list.key)
		if err != nil && slices.ContainsFunc(h.events, func(e event) bool { return e.name == list.key }) {
			return text, err // any other key may be a setting of the client's, with a shape of its own
		}
		for _, call := range calls {
			if commandSeparator.MatchString(commandLine(call)) {
				continue
			}
			if h.grouped && call.isOnlyChild(text) {
				call = call.parent.parent
			}
			return cut(text, call.withEmptiedParents(text)), nil
		}
	}
	return text, nil
}

// calls returns an event's list, and the handlers in it that run the hook.
func (h hooks) calls(table *node, name string) (list *node, calls []*node, err error) {
	if list, err = table.member(name, '['); err != nil {
		return nil, nil, err
	}
	entries, err := list.objects()
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		handlers := []*node{entry}
		if h.grouped {
			inner, err := entry.member("hooks", '[')
			if err != nil {
				return nil, nil, err
			}
			if handlers, err = inner.objects(); err != nil {
				return nil, nil, err
			}
		}
		for _, handler := range handlers {
			if hookCommand.MatchString(commandLine(handler)) {
				calls = append(calls, handler)
			}
		}
	}
	return list, calls, nil
}

// commandLine returns what a handler runs, which is nothing for one that is not a command.
func commandLine(handler *node) string {
	command, err := handler.member("command", '"')
	if err != nil || command == nil {
		return ""
	}
	words := []string{command.literal}
	if args, err := handler.member("args", '['); err == nil && args != nil {
		for _, arg := range args.children {
			words = append(words, arg.literal)
		}
	}
	return strings.Join(words, " ")
}
