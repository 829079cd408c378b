package replica

import (
	"testing"

	"shadowlens/internal/testenv"
)

func TestGoSeesThePatchAndItsNeighbours(t *testing.T) {
	testenv.NeedsTools(t, "go", "git")
	for name, extra := range map[string]files{
		"replace": {"p/go.mod": "module p\ngo 1.22\nrequire x v0.0.0\nreplace x => ../x\n"},
		"go.work": {"p/go.mod": "module p\ngo 1.22\n", "go.work": "go 1.22\nuse ./p\nuse ./x\n"},
	} {
		t.Run(name, func(t *testing.T) {
			extra["x/go.mod"], extra["x/x.go"] = "module x\ngo 1.22\n", "package x\nconst Want = 42\n"
			extra["p/env/e.go"], extra["p/in/build/b.go"] = "package env\n", "package build\nconst N = 41\n"
			extra["p/main.go"] = "package main\nimport (\"x\"; _ \"p/env\"; \"p/in/build\")\nfunc main() { if build.N != x.Want { panic(build.N) } }\n"
			w := newFixture(t, "p", extra)
			w.sh("git init -q ..; git add ..; git commit -qm one")
			w.seesPatch("in/build/b.go", "go build -buildvcs=true -o app .; ./app")
		})
	}
}

func TestNpmWorkspaceLinksLeadToThePatch(t *testing.T) {
	testenv.NeedsTools(t, "npm")
	w := newFixture(t, ".", files{
		"package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "check"}}`,
		"packages/a/package.json": `{"name": "a", "version": "1.0.0", "bin": {"check": "check.js"}, "scripts": {"test": "check"}}`,
		"packages/a/index.js":     "module.exports = 41\n",
		"packages/a/check.js":     "#!/usr/bin/env node\nrequire('assert').equal(require('nested'), 42)\n",
	})
	w.sh(`npm install --no-audit --no-fund; mkdir -p node_modules/tool/dist node_modules/.cache packages/a/node_modules
		echo "module.exports = require('tool/dist')" >packages/a/node_modules/nested.js
		echo "const fs = require('fs'), c = __dirname + '/../../.cache'; fs.mkdirSync(c, {recursive: true}); fs.writeFileSync(c + '/x', '')
			module.exports = require('a')" >node_modules/tool/dist/index.js`)
	w.seesPatch("packages/a/index.js", "npm test")
	w.Root += "/packages/a"
	w.seesPatch("index.js", "npm test")
}

func TestCargoOutputStaysPrivate(t *testing.T) {
	w := newFixture(t, "a", files{"Cargo.toml": "[workspace]\n", "target/old": "", "a/Cargo.toml": "", "a/src/target/mod.rs": ""})
	w.Environ = append(w.Environ, "CARGO_TARGET_DIR="+w.base+"/target")
	w.passes(w.replica(), `test -f src/target/mod.rs; test ! -e ../target; test ! -L ../Cargo.toml; test "$CARGO_TARGET_DIR" = "${PWD%/a}/target"`)
}
