package replica

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

// A builder works out the layout of one replica. It reads the real files and writes none.
type builder struct {
	places
	opts   Options
	layout layout
	// ownDirs hold replicas, and may lie in the project.
	ownDirs []fspath.Abs
	// bytecodeDir is empty if no bytecode is kept.
	bytecodeDir fspath.Abs

	// bytes counts towards max_workspace_copy_bytes.
	bytes   int64
	venvs   []venv
	secrets []entry
	// aliases says where each link that stays in the replica leads in the end.
	aliases map[fspath.Abs]fspath.Abs

	// ignored holds the outermost paths that git ignores, and postponed those that the walk has met.
	ignored   map[fspath.Abs]bool
	postponed []entry
	// budget is how much more of them may be copied, and bulk names those that are linked instead.
	budget amount
	bulk   []fspath.Abs
}

func newBuilder(p places, bytecodeDir fspath.Abs, o Options) *builder {
	return &builder{
		places:      p,
		opts:        o,
		layout:      layout{dir: p.home, root: dirNode()},
		ownDirs:     []fspath.Abs{osutil.RealPath(o.RuntimeDir), osutil.RealPath(config.CacheDir(o.Environ))},
		bytecodeDir: bytecodeDir,
		aliases:     map[fspath.Abs]fspath.Abs{},
		budget:      amount{entries: maxIgnoredEntries, bytes: maxIgnoredBytes},
	}
}

func (b *builder) build(ctx context.Context) error {
	if err := b.linkSurroundings(); err != nil {
		return fmt.Errorf("linking the directories around %s: %w", b.top, err)
	}
	if err := b.addProject(ctx); err != nil {
		return fmt.Errorf("copying %s: %w", b.top, err)
	}
	if err := b.preparePython(ctx); err != nil {
		return fmt.Errorf("preparing Python for the copy of %s: %w", b.root, err)
	}
	return nil
}

func (b *builder) addProject(ctx context.Context) error {
	b.ignored = b.gitFiles(ctx, b.top, "--others", "--ignored", "--exclude-standard", "--directory")
	if err := b.addDir(ctx, entryOf(b.top, b.toReplica(b.top))); err != nil {
		return err
	}
	if err := b.addIgnored(ctx); err != nil {
		return err
	}
	return b.addTrackedSecrets(ctx)
}

// leftOut names the secret files of the project that have no copy.
func (b *builder) leftOut() (names []string) {
	for _, secret := range b.secrets {
		if b.top.Contains(secret.from) && b.layout.find(secret.to) == nil {
			names = append(names, string(b.root.RelTo(secret.from)))
		}
	}
	return lists.Union(names)
}

// toReal returns what turns the replica's paths into the real ones.
func (b *builder) toReal() *strings.Replacer {
	var pairs []string
	for _, v := range slices.Backward(b.venvs) { // backwards, so that venv-10 is tried before venv-1
		if !b.tree().Contains(v.layer) {
			pairs = append(pairs, v.layer.OS(), v.real.OS())
		}
	}
	return strings.NewReplacer(append(pairs, b.tree().OS()+"/", "/", b.tree().OS(), "/")...)
}
