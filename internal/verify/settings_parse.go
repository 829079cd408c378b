package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

func parseSettings(saved []byte) (settings, error) {
	content, err := asUTF8(saved)
	if err != nil {
		return settings{}, err
	}
	var top map[string]json.RawMessage
	err = json.Unmarshal(content, &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return settings{}, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	} else if top == nil {
		return settings{}, errors.New("it must hold an object with timeoutMs and profiles")
	}

	var millis float64
	if json.Unmarshal(top["timeoutMs"], &millis) != nil || millis < 1 || millis != math.Trunc(millis) {
		return settings{}, errors.New("timeoutMs must be a positive integer")
	}
	const longest = 1e12 // more would overflow a Duration
	parsed := settings{timeout: time.Duration(min(millis, longest)) * time.Millisecond}

	profiles := json.NewDecoder(bytes.NewReader(top["profiles"]))
	if opening, _ := profiles.Token(); opening != json.Delim('{') {
		return settings{}, errors.New("profiles must be an object")
	}
	for profiles.More() {
		profile, err := parseProfile(profiles)
		if err != nil {
			return settings{}, err
		}
		// As in JavaScript, a repeated name keeps its first place and its last value.
		if i := parsed.index(profile.name); i >= 0 {
			parsed.profiles[i] = profile
		} else {
			parsed.profiles = append(parsed.profiles, profile)
		}
	}
	return parsed, nil
}

// asUTF8 decodes a file by its byte order mark.
// It refuses invalid bytes, since the JSON decoder would replace them, and a different command would run.
func asUTF8(saved []byte) ([]byte, error) {
	content, _, _ := text.Decode(saved) // what it cannot decode stays, and is found below
	if text.IsWide(content) {
		return nil, errors.New("it is in UTF-32, or in UTF-16 without a byte order mark, and must be saved as UTF-8")
	}
	for i, line := range text.Lines(content) {
		if !utf8.ValidString(line) {
			return nil, fmt.Errorf("line %d is not UTF-8, as which the file must be saved", i+1)
		}
	}
	return []byte(content), nil
}

// parseProfile reads the next member of an object that is known to be valid JSON.
func parseProfile(profiles *json.Decoder) (profile profileConfig, err error) {
	key, _ := profiles.Token()
	profile.name, _ = key.(string)
	var members map[string]json.RawMessage
	if profiles.Decode(&members) != nil || members == nil {
		return profile, fmt.Errorf("profiles.%s must be an object with markers and commands", profile.name)
	}
	if profile.markers, err = parseTexts(members["markers"], "profiles."+profile.name+".markers"); err != nil {
		return profile, err
	}
	profile.commands, err = parseTexts(members["commands"], "profiles."+profile.name+".commands")
	return profile, err
}

func parseTexts(value json.RawMessage, key string) ([]string, error) {
	var texts []string
	if json.Unmarshal(value, &texts) != nil || texts == nil {
		return nil, fmt.Errorf("%s must be an array of strings", key)
	}
	for i, s := range texts {
		if strings.TrimSpace(s) == "" || strings.Contains(s, "\x00") {
			return nil, fmt.Errorf("%s[%d] must be a string that is not blank and holds no NUL", key, i)
		}
	}
	return texts, nil
}
