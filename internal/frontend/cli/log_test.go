package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheLogIsQuietByDefaultAndRedacted(t *testing.T) {
	var stderr strings.Builder
	a := newApp(Process{Stderr: &stderr})
	log := a.logger()
	log.Warn().Msg("unheard")
	log.Error().Str("url", "db?password=hunter2secret").Msg("failed\x1b[2J")
	got := stderr.String()
	unwanted := regexp.MustCompile("unheard|hunter2|\x1b")
	if !strings.Contains(got, "failed") || !strings.Contains(got, "[REDACTED]") || unwanted.MatchString(got) {
		t.Errorf("the log holds %q", got)
	}
}
