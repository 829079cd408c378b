package usage

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/vfs"
)

var (
	preCommitConfig = regexp.MustCompile(`^\.pre-commit-config\.ya?ml$`)
	// padding matches what a verbose regular expression of Python's ignores. Go has no such mode.
	padding = regexp.MustCompile(`\(\?x\)|\s+|#.*`)
)

func preCommitPlaces() []place { return []place{{".", preCommitConfig}} }

// filter holds the regular expressions by which pre-commit picks files.
type filter struct {
	Files   string `yaml:"files"`
	Exclude string `yaml:"exclude"`
}

// hook is one of pre-commit's hooks.
type hook struct {
	filter        `yaml:",inline"`
	ID            string   `yaml:"id"`
	Entry         string   `yaml:"entry"`
	Args          []string `yaml:"args"`
	PassFilenames *bool    `yaml:"pass_filenames"`

	// The rest comes from around the hook.
	config   file
	general  filter
	revision string
	// arguments follow the tool's Command, in the entry or in Args.
	arguments []string
}

// hooks returns the hooks that run a tool. A file that pre-commit could not read has none.
func hooks(workspace *vfs.Snapshot, tops []fspath.Abs, tool Tool) (found []hook) {
	for f := range filesBelow(workspace, tops, preCommitPlaces(), tool.Command[0]) {
		var config struct {
			filter `yaml:",inline"`
			Repos  []struct {
				Rev   string `yaml:"rev"`
				Hooks []hook `yaml:"hooks"`
			} `yaml:"repos"`
		}
		if yaml.Unmarshal([]byte(f.content), &config) != nil {
			continue
		}
		for _, repo := range config.Repos {
			for _, h := range repo.Hooks {
				h.config = f
				h.general = config.filter
				h.revision = repo.Rev
				if args, runs := tool.argumentsIn(h.Entry + " " + strings.Join(h.Args, " ")); runs {
					h.arguments = args
					found = append(found, h)
				} else if h.Entry == "" && slices.Contains(tool.Hooks, h.ID) {
					h.arguments = h.Args
					found = append(found, h)
				}
			}
		}
	}
	return found
}

// call reports false for an entry that does more than start the tool.
func (h hook) call(tool Tool) (call Call, ok bool) {
	ok = true
	switch {
	case h.Entry != "":
		call, ok = tool.callIn(append(strings.Fields(h.Entry), h.Args...))
	case h.Args == nil:
		call = Call{Args: tool.HookArgs}
	default:
		call = Call{Args: h.Args}
	}
	call.GetsFiles = h.PassFilenames == nil || *h.PassFilenames
	call.Include = h.Files
	call.Exclude = slices.DeleteFunc([]string{h.Exclude, h.general.Exclude}, func(pattern string) bool { return pattern == "" })
	return call, ok
}

func (h hook) covers(path fspath.Abs) bool {
	rel := h.config.top.Display(path)
	return h.general.admits(rel) && h.admits(rel)
}

// admits passes over an expression that Go cannot read.
func (f filter) admits(path string) bool {
	if files := compile(f.Files); files != nil && !files.MatchString(path) {
		return false
	}
	exclude := compile(f.Exclude)
	return exclude == nil || !exclude.MatchString(path)
}

func compile(pattern string) *regexp.Regexp {
	if pattern == "" {
		return nil
	}
	if strings.Contains(pattern, "(?x)") {
		pattern = padding.ReplaceAllString(pattern, "")
	}
	compiled, _ := regexp.Compile(pattern) // it is then nil
	return compiled
}
