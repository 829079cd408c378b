package hook

import "encoding/json"

// answer is the union of what the clients read. No field of it is ever given a value that grants anything.
type answer struct {
	Decision      string    `json:"decision,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	SystemMessage string    `json:"systemMessage,omitempty"`
	Specific      *specific `json:"hookSpecificOutput,omitempty"`

	// The rest are Cursor's.
	Permission        string `json:"permission,omitempty"`
	AgentMessage      string `json:"agent_message,omitempty"`
	UserMessage       string `json:"user_message,omitempty"`
	AdditionalContext string `json:"additional_context,omitempty"`
	FollowupMessage   string `json:"followup_message,omitempty"`
}

type specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext,omitempty"`
	// Decision is "deny" or absent.
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// reply puts all that the event's work has found in the client's dialect.
func (r *run) reply() (reply Reply, err error) {
	client := r.event.client
	reply.Unchecked = r.unchecked()
	advice := joined(r.mending(), r.lateBreakage(), r.mentioned(), r.formatting())
	said := r.event.phrase(r.breakage(), advice, reply.Unchecked, r.Deny)
	if r.count == 0 && client != cursor {
		said.SystemMessage = joined(said.SystemMessage, r.adviceForPerson())
	}
	if client == cursor { // it has nowhere else to show the notices
		reply.Unchecked = joined(joined(r.notices...), reply.Unchecked)
	} else {
		said.SystemMessage = joined(joined(r.notices...), said.SystemMessage)
	}
	if said != (answer{}) || client == gemini || client == cursor {
		reply.JSON, err = json.Marshal(said)
	}
	return reply, err
}

// phrase puts this event's breakage, the advice that decides nothing, and what went unchecked in the client's dialect. Each may be "".
func (e *event) phrase(breakage, advice, unchecked string, deny bool) answer {
	all := joined(breakage, advice, unchecked)
	switch {
	case all == "":
		return answer{}
	case breakage != "" && e.moment == atStop:
		return e.block(all)
	case breakage != "" && e.moment == beforeEdit && deny:
		return e.deny(all + "\nThe edit was not made.")
	case e.moment == afterEdit && e.client == cursor:
		return answer{AdditionalContext: all}
	case e.moment == afterEdit, e.moment == afterBatch, e.moment == beforeEdit && e.client.hearsBeforeEdit():
		return answer{SystemMessage: unchecked, Specific: &specific{Event: e.Event, Context: all}}
	case e.moment == beforeEdit, e.client == cursor:
		return answer{} // such a client is told after the edit, and Cursor has nowhere to show anything else
	}
	return answer{SystemMessage: unchecked}
}

func (e *event) block(reason string) answer {
	switch e.client {
	case cursor:
		return answer{FollowupMessage: reason}
	case gemini:
		return answer{Decision: "deny", Reason: reason}
	default:
		return answer{Decision: "block", Reason: reason}
	}
}

func (e *event) deny(reason string) answer {
	switch e.client {
	case cursor:
		return answer{Permission: "deny", AgentMessage: reason, UserMessage: reason}
	case gemini:
		return answer{Decision: "deny", Reason: reason}
	default:
		return answer{Specific: &specific{Event: e.Event, Decision: "deny", Reason: reason}}
	}
}
