package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const readme = "../../README.md"

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages were found: %v", err)
	}
	return pages
}

// markdownFiles returns the manual's pages, and the Markdown files that stand beside the code.
func markdownFiles(t *testing.T) []string {
	t.Helper()
	files := manualPages(t)
	for _, pattern := range []string{"*.md", "testdata/*/*.md", "editors/*/*.md", "editors/vscode/media/steps/*.md"} {
		matches, err := filepath.Glob("../../" + pattern)
		if err != nil || len(matches) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		files = append(files, matches...)
	}
	return files
}

// prose returns a page without its fenced blocks.
func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var kept strings.Builder
	fence := ""
	for line := range strings.Lines(string(text)) {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			if trimmed == fence {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```"):
			fence = strings.TrimSuffix(trimmed, strings.TrimLeft(trimmed, "`"))
		default:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// relativeLinks returns the targets of a page's links and images, apart from URLs.
func relativeLinks(t *testing.T, page string) []string {
	t.Helper()
	withoutCode := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(prose(t, page), "")
	var targets []string
	for _, link := range regexp.MustCompile(`\]\(([^):\s]+)\)`).FindAllStringSubmatch(withoutCode, -1) {
		targets = append(targets, link[1])
	}
	return targets
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) []string {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose(t, page), -1) {
		base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		name := base
		for n := 1; slices.Contains(names, name); n++ {
			name = base + "-" + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	return names
}

func TestEveryRelativeLinkInTheManualLeadsToAFileAndAHeading(t *testing.T) {
	for _, page := range markdownFiles(t) {
		for _, link := range relativeLinks(t, page) {
			name, anchor, _ := strings.Cut(link, "#")
			target := page
			if name != "" {
				target = filepath.Join(filepath.Dir(page), name)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, and that page has no such heading", page, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPageOfTheManual(t *testing.T) {
	links := relativeLinks(t, readme)
	for _, page := range manualPages(t) {
		if link := "docs/" + filepath.Base(page); !slices.Contains(links, link) {
			t.Errorf("README.md has no link to %s", link)
		}
	}
}
