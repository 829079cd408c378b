package verify

import (
	"context"
	"errors"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/suite"
	"shadowlens/internal/trust"
	"shadowlens/internal/verify/replica"
)

// projectProfile is the name under which a project's own commands are reported.
const projectProfile = "project"

// chooseProfiles decides what runs. A profile that the user has written or edited runs whenever it matches.
// The default ones give way to the project's own commands, and the language's gives way to what is detected.
func (p *plan) chooseProfiles(ctx context.Context, language suite.Language, all settings) error {
	p.settings = settings{timeout: all.timeout}
	p.matchProfiles(all)
	own, err := p.projectCommands()
	if err != nil {
		return err
	}
	isDefault := func(profile profileConfig) bool { return all.isDefault(profile.name) }
	allEdited := len(p.settings.profiles) > 0 && !slices.ContainsFunc(p.settings.profiles, isDefault)
	if own == nil && allEdited {
		return nil
	}
	overlay := replica.OverlayIn(p.dir, p.tree, p.changes)
	setup, err := language.Detect(ctx, suite.Project{Dir: p.dir, Config: p.config, Environ: p.environ, Patch: overlay})
	if err != nil {
		return err
	}
	switch {
	case own != nil:
		p.settings.profiles = slices.DeleteFunc(p.settings.profiles, isDefault)
		p.settings.profiles = append(p.settings.profiles, activatedProfile(projectProfile, project.SettingsFile, own))
		p.environ = setup.Environ
	case p.wantsDetected(all, setup.Profile):
		return p.useDetected(setup)
	}
	return nil
}

// keepTestRunners drops every other command, and the profiles that are left with none.
func (p *plan) keepTestRunners(language suite.Language) {
	var kept []profileConfig
	for _, profile := range p.settings.profiles {
		profile.commands = lists.Filter(profile.commands, func(text string) bool { return language.Recognize(text) != nil })
		if len(profile.commands) > 0 {
			kept = append(kept, profile)
		}
	}
	p.settings.profiles = kept
}

func activatedProfile(name, marker string, commands []string) profileConfig {
	return profileConfig{name: name, markers: []string{marker}, commands: commands, activated: true}
}

func (p *plan) matchProfiles(all settings) {
	for _, profile := range all.profiles {
		for _, marker := range profile.markers {
			if !slices.Contains(p.knownMarkers, marker) {
				p.knownMarkers = append(p.knownMarkers, marker)
			}
		}
		if i := slices.IndexFunc(profile.markers, p.hasMarker); i >= 0 {
			profile.markers = profile.markers[i : i+1]
			p.settings.profiles = append(p.settings.profiles, profile)
		}
	}
}

// projectCommands returns the commands that a trusted project names. They are read from the disk, since a patch is never trusted.
func (p *plan) projectCommands() ([]string, error) {
	content, err := osutil.ReadFile(p.dir.Child(project.SettingsFile))
	if err != nil {
		return nil, nil //nolint:nilerr // One that exists and cannot be read is for the commands to report.
	}
	commands, err := config.VerifyCommands(content)
	if commands == nil && err == nil {
		return nil, nil
	}
	trustErr := trust.Check(p.environ, p.dir)
	switch {
	case errors.Is(trustErr, trust.ErrUntrusted):
		p.note("The commands in [tool.shadowlens.verify] are not run, since the project is not trusted. " +
			"A person can allow them with `shadowlens trust`.")
	case trustErr != nil:
		p.note("The commands in [tool.shadowlens.verify] are not run: " + trustErr.Error() + ".")
	default:
		return commands, err
	}
	return nil, nil
}

// wantsDetected reports whether the user's file leaves it to detection how the tests of a language run.
// Without a marker of the default profile, they also run beside other default ones: many a Django project has a package.json.
func (p *plan) wantsDetected(all settings, name string) bool {
	matching := p.settings.profiles
	if len(matching) == 0 {
		return true
	}
	anyEdited := slices.ContainsFunc(matching, func(profile profileConfig) bool { return !all.isDefault(profile.name) })
	return all.isDefault(name) && (p.settings.index(name) >= 0 || !anyEdited)
}

// useDetected puts the detected commands in the place of the language's default profile.
// If they cannot pass, that is an error, unless other profiles have something to tell. Then they run, and fail.
func (p *plan) useDetected(setup suite.Setup) error {
	place := p.settings.index(setup.Profile)
	if place >= 0 {
		p.settings.profiles = slices.Delete(p.settings.profiles, place, place+1)
	} else if len(setup.Commands) == 0 && len(p.settings.profiles) > 0 {
		return nil
	}
	for _, note := range setup.Notes {
		p.note(note)
	}
	if len(setup.Commands) == 0 {
		return nil
	}
	if setup.Obstacle != nil {
		if len(p.settings.profiles) == 0 {
			sentences := slices.Concat([]string{setup.Obstacle.Error() + "."}, p.notes, []string{WhereProfilesAre(p.environ)})
			return errors.New(strings.Join(sentences, " "))
		}
		p.note("The " + setup.Profile + " profile cannot pass: " + setup.Obstacle.Error() + ".")
	}
	p.settings.profiles = slices.Insert(p.settings.profiles, max(place, 0), activatedProfile(setup.Profile, setup.Marker, setup.Commands))
	p.environ = setup.Environ
	return nil
}

func (p *plan) note(sentence string) { p.notes = append(p.notes, p.scrub(sentence)) }
