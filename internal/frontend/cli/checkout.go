package cli

import (
	"os"
	"path/filepath"
	"strings"

	"shadowlens/internal/config"
)

// checkout places a workspace in its git repository. Outside a repository, the workspace is its own top.
type checkout struct {
	root, top string
	// prefix is the root's path from the top, with a closing slash, or "".
	prefix string
}

// findCheckout reports false for a root that is no directory, which is the validation's to refuse.
func (a *app) findCheckout(root string) (checkout, bool) {
	if home := config.Home(a.Environ); home != "" && strings.HasPrefix(root+"/", "~/") {
		root = home + root[1:]
	}
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(root) {
		root = dir + "/" + root
	}
	root, err := filepath.EvalSymlinks(root)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return checkout{}, false
	}
	for top := root; top != filepath.Dir(top); top = filepath.Dir(top) {
		if exists(top, ".git") {
			return checkout{root: root, top: top, prefix: strings.TrimPrefix(root+"/", top+"/")}, true
		}
	}
	return checkout{root: root, top: root}, true
}

func exists(dir, rel string) bool {
	_, err := os.Lstat(filepath.Join(dir, rel))
	return err == nil
}
