package turn

import (
	"encoding/json"
	"fmt"
	"time"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
)

const sessionFile = "session.json"

// Session is what is known of an agent's session, apart from its files.
type Session struct {
	ID string `json:"id"`
	// Client is the agent program's name, for display.
	Client string `json:"client"`
	// Prompt is the client's id for the latest prompt, or "" if it gives none.
	Prompt string `json:"prompt"`
	// Began is when the turn's start was taken. It is zero if the record of that was lost, or never made.
	Began time.Time `json:"began"`
	// Restarted is when a prompt last took the disk as the turn's start. Unlike Began, no stop moves it.
	Restarted time.Time `json:"restarted"`
	// Moved is when the turn's start last moved past all changes, and Prompted when the latest prompt came.
	Moved    time.Time `json:"moved"`
	Prompted time.Time `json:"prompted"`
	// Environ is the part of the agent's environment that bears on a check. An editor checks the turn in it too.
	Environ []string `json:"environ"`
	// IsInherited says that the turn's start is older than its prompt.
	IsInherited bool `json:"is_inherited"`
	// Unfinished counts the latest stops in a row that could not finish their check.
	Unfinished int `json:"unfinished"`
}

// Author is the session as the owner of proposals.
func (s Session) Author() api.Author { return api.Author{ID: api.HookPrefix + s.ID, Name: s.Client} }

// turnID identifies the work since the turn's start, however many prompts and stops that takes.
func (s Session) turnID() string { return digest(fmt.Sprintln(s.ID, s.Moved.UnixNano())) }

// Session returns what is stored of the session. Where nothing is, it has only the names that Open was given.
func (t *Turn) Session() Session {
	session, _ := t.readSession()
	return session
}

func (t *Turn) readSession() (session Session, found bool) {
	found = readJSON(t.dir.Child(sessionFile), &session)
	session.ID = t.options.Session
	session.Client = t.options.Client
	session.Environ = config.Relevant(t.options.Environ)
	return session, found
}

// ensureSession stores the session's names for a turn whose prompt was not seen.
func (t *Turn) ensureSession() error {
	session, found := t.readSession()
	if found {
		return nil
	}
	encoded, err := json.Marshal(session)
	if err != nil {
		return err
	}
	return createUnlessThere(t.dir.Child(sessionFile), encoded)
}

func (t *Turn) saveSession(session Session) error {
	return writeJSON(t.dir.Child(sessionFile), session)
}
