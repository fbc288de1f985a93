package demo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/textfile"
	"golang.org/x/text/encoding"
)

// OwnFinding is one line of a user's file of findings. Only Title is required.
type OwnFinding struct {
	Target, Run                                            string
	Title, Severity, Description, PoC, Impact, Remediation string
}

// ReadFindings reads a JSON-lines file, skipping blank lines. An error names
// the first bad line by its number and never quotes it, since findings are secret.
func ReadFindings(path string) (findings []OwnFinding, err error) {
	err = EachFinding(path, func(f OwnFinding, _ string) error {
		findings = append(findings, f)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return findings, nil
}

// EachFinding is ReadFindings for a caller that wants further members of each line.
func EachFinding(path string, visit func(f OwnFinding, line string) error) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := textfile.Decode(data, encoding.Nop)
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s has no findings; write one JSON object per line", path)
	}
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		finding, err := parseFinding(line)
		if err == nil {
			err = visit(finding, line)
		}
		if err != nil {
			return fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
	}
	return nil
}

func parseFinding(line string) (f OwnFinding, err error) {
	err = json.Unmarshal([]byte(line), &f)
	wrongType, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !utf8.ValidString(line):
		return f, errors.New("it is not UTF-8; save the file as UTF-8")
	case wrongType != nil && wrongType.Field != "":
		return f, fmt.Errorf("%q must be a string in quotes, or null", strings.ToLower(wrongType.Field))
	case err != nil:
		return f, errors.New("it is not one JSON object; write each finding as {...} on a line of its own")
	case strings.TrimSpace(f.Title) == "":
		return f, errors.New(`it has no "title"; give each finding one`)
	}
	return f, nil
}

// addOwn gives the platform a project for each target, and a session for each run against that target.
func (w *World) addOwn(findings []OwnFinding) {
	projects, sessions := map[string]string{}, map[[2]string]string{}
	for _, f := range findings {
		target := cmp.Or(f.Target, "app")
		if projects[target] == "" {
			projects[target] = w.platform.AddProject(target, nil)
		}
		run := [2]string{target, f.Run}
		if sessions[run] == "" {
			sessions[run] = w.addSession(projects[target], addressOf(target))
		}
		w.platform.AddFinding(sessions[run], f.OnPlatform())
	}
}

// OnPlatform returns the finding as the simulated platform takes it.
func (f OwnFinding) OnPlatform() platformsim.Finding {
	return platformsim.Finding{Title: f.Title, Severity: f.Severity, Description: f.Description, PoC: f.PoC, Impact: f.Impact, Remediation: f.Remediation}
}

var bareName = regexp.MustCompile(`^[\w-]+$`)

// addressOf turns a bare name into a host that the demo's config allows retests of. Any other target is its own address.
func addressOf(target string) string {
	if bareName.MatchString(target) {
		return "https://" + target + ".example"
	}
	return target
}
