package agentconfig

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// hooks are the calls of `shadowlens hook` in a client's own format.
type hooks struct {
	// grouped says that an event lists groups, each with a matcher and handlers, and not the handlers themselves.
	grouped bool
	handler func(e event, command string) object
	events  []event
}

type event struct {
	name, matcher string
	// formerMatcher is what an earlier release wrote.
	formerMatcher string
	// title is what the client shows while the hook runs, if it takes one.
	title   string
	timeout time.Duration
}

func (e event) seconds() int64 { return int64(e.timeout / time.Second) }

func (e event) withMatcher(entry object) object {
	if e.matcher == "" {
		return entry
	}
	return append(object{{"matcher", e.matcher}}, entry...)
}

func (h hooks) entry(e event, command string) object {
	handler := h.handler(e, command)
	if e.title != "" {
		handler = append(handler, member{"name", e.title})
	}
	if !h.grouped {
		return handler
	}
	return e.withMatcher(object{{"hooks", array{handler}}})
}

func (h hooks) addOne(text string, root *node, options Options) (string, error) {
	table, err := root.member("hooks", '{')
	if err != nil {
		return text, err
	}
	for _, e := range h.events {
		calls, err := h.calls(table, e.name)
		if err != nil {
			return text, err
		}
		if len(calls) == 0 {
			return appendAt(text, root, h.entry(e, h.commandToCopy(table)), "hooks", e.name)
		}
		for _, call := range calls {
			if next := h.upgradeOne(text, e, call, options); next != text {
				return next, nil
			}
		}
	}
	return text, nil
}

// commandToCopy returns the command for an event that lacks one: that of another event, with the user's path and flags, or else ours.
func (h hooks) commandToCopy(table *node) string {
	for _, e := range h.events {
		calls, _ := h.calls(table, e.name) // addOne reports a fault when it comes to that event
		for _, call := range calls {
			if command := commandOf(call); call.find("args", '[') == nil && !isJoined(command.literal) {
				return command.literal
			}
		}
	}
	return guard + plainCall
}

// upgradeOne makes one splice in a handler that runs the hook, and keeps what the user chose in it.
func (h hooks) upgradeOne(text string, e event, call *node, options Options) string {
	command := commandOf(call)
	if args := call.find("args", '['); args != nil {
		if line := commandLine(call); withFlags(line, options) != line {
			return insert(text, args, member{value: testsFlag})
		}
	} else if line := withFlags(guarded(command.literal), options); line != command.literal {
		return replace(text, command, line)
	}
	if e.title != "" && !call.has("name") {
		return insert(text, call, member{"name", e.title})
	}
	// A group's matcher also holds for the user's other handlers in it.
	if h.grouped && e.formerMatcher != "" && len(call.parent.children) == 1 {
		if matcher := call.parent.parent.find("matcher", '"'); matcher != nil && matcher.literal == e.formerMatcher {
			return replace(text, matcher, e.matcher)
		}
	}
	return text
}

// removeOne also looks under events that the user added. It leaves a call that shares its line with another command.
func (h hooks) removeOne(text string, root *node) (string, error) {
	table, err := root.member("hooks", '{')
	if err != nil || table == nil {
		return text, err
	}
	for _, list := range table.children {
		calls, err := h.calls(table, list.key)
		if err != nil && slices.ContainsFunc(h.events, func(e event) bool { return e.name == list.key }) {
			return text, err // any other key may be a setting of the client's, with a shape of its own
		}
		for _, call := range calls {
			if isJoined(commandLine(call)) {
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

// calls returns the handlers of an event that run the hook.
func (h hooks) calls(table *node, name string) (calls []*node, err error) {
	list, err := table.member(name, '[')
	if err != nil {
		return nil, err
	}
	entries, err := list.objects()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		handlers := []*node{entry}
		if h.grouped {
			inner, err := entry.member("hooks", '[')
			if err != nil {
				return nil, err
			}
			if handlers, err = inner.objects(); err != nil {
				return nil, err
			}
		}
		for _, handler := range handlers {
			if hookCommand.MatchString(commandLine(handler)) {
				calls = append(calls, handler)
			}
		}
	}
	return calls, nil
}

// commandOf returns a handler's command, which is nil for another kind of handler.
func commandOf(handler *node) *node {
	return cmp.Or(handler.find("command", '"'), handler.find("bash", '"'))
}

// commandLine returns what a handler runs, which is nothing for one that is not a command.
func commandLine(handler *node) string {
	command := commandOf(handler)
	if command == nil {
		return ""
	}
	return strings.Join(append([]string{command.literal}, handler.find("args", '[').literals()...), " ")
}
