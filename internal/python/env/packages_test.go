package env

import (
	"os"
	"testing"

	"shadowlens/internal/testenv"
)

func TestAnEditInsideAnImportedPackageIsNoticedOnce(t *testing.T) {
	for path, want := range map[string]bool{
		"site-packages/used/__init__.py":      true,
		"site-packages/used/deep/new.pyi":     true,
		"site-packages/used/py.typed":         true,
		"dist-packages/used/new.py":           true,
		"elsewhere/__init__.py":               true,
		"site-packages/used/__pycache__/a.py": false,
		"site-packages/used/data.json":        false,
		"site-packages/unused/__init__.py":    false,
		"src/used/__init__.py":                false,
	} {
		afterSettling(t, func(t *testing.T) {
			s := newFixture(t)
			s.write(s.root+venvPackages, files{"a.pth": "BASE/site-packages\nBASE/dist-packages\nBASE/src\n"})
			for _, dir := range []string{"site-packages/used", "site-packages/unused", "dist-packages/used", "src/used", "elsewhere"} {
				s.write(s.base, files{dir + "/__init__.py": ""})
			}
			testenv.Must(t, os.Symlink(s.base+"/elsewhere", s.base+"/site-packages/linked"))
			backdate(t, s.base)
			names := []string{"absent", "linked", "used"}
			var packages Packages
			expect(t, path+" at first", packages.Edited(s.find(), names), false)
			s.write(s.base, files{path: "x = 1"})
			expect(t, path+" after the edit", packages.Edited(s.find(), names), want)
			expect(t, path+" when asked again", packages.Edited(s.find(), names), false)
		})
	}
}

func TestLinkingAPackageIntoAnotherEnvironmentIsNoEdit(t *testing.T) {
	s := newFixture(t)
	s.write(s.root+venvPackages, files{"used/__init__.py": "", "single.py": ""})
	before := s.find()
	var packages Packages
	packages.Edited(before, []string{"used"})
	testenv.Must(t, os.Link(s.root+venvPackages+"/used/__init__.py", s.base+"/a"), os.Link(s.root+venvPackages+"/single.py", s.base+"/b"))
	expect(t, "edited", packages.Edited(s.find(), []string{"used"}), false)
	expect(t, "fingerprint", s.find().Fingerprint, before.Fingerprint)
}
