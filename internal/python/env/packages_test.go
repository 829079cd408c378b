package env

import "testing"

func TestAnEditInsideAnImportedPackageIsNoticedOnce(t *testing.T) {
	for path, want := range map[string]bool{
		"site-packages/used/__init__.py":      true,
		"site-packages/used/deep/new.pyi":     true,
		"site-packages/used/py.typed":         true,
		"dist-packages/used/new.py":           true,
		"site-packages/used/__pycache__/a.py": false,
		"site-packages/used/data.json":        false,
		"site-packages/unused/__init__.py":    false,
		"src/used/__init__.py":                false,
	} {
		t.Run(path, func(t *testing.T) {
			s := newSite(t)
			s.write(s.base, files{"site-packages/used/__init__.py": ""})
			env := &Env{SearchPaths: []string{s.base + "/site-packages", s.base + "/dist-packages", s.base + "/src"}}
			names := []string{"absent", "used"}
			var packages Packages
			expect(t, "at first", packages.Edited(env, names), false)
			s.write(s.base, files{path: "x = 1"})
			expect(t, "after the edit", packages.Edited(env, names), want)
			expect(t, "when asked again", packages.Edited(env, names), false)
		})
	}
}
