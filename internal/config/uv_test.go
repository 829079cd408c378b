package config

import (
	"slices"
	"testing"
)

func TestUvSettingsReachACheckWithoutTheirCredentials(t *testing.T) {
	got := Relevant([]string{
		"UV_INDEX=one=https://me:p@ss@one.example/simple https://token@two.example/@team", "UV_CONFIG_FILE=/uv.toml",
		"UV_INDEX_ONE_PASSWORD=secret", "UV_PUBLISH_TOKEN=secret", "UV_FROZEN=1",
	})
	want := []string{"UV_INDEX=one=https://one.example/simple https://two.example/@team", "UV_CONFIG_FILE=/uv.toml"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
