package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// Check implements trackers.Tracker.
func (t *tracker) Check(ctx context.Context, probe trackers.Probe) (trackers.Report, error) {
	self, err := t.account(ctx, probe.Deep)
	if err != nil {
		return trackers.Report{}, err
	}
	report := trackers.Report{Account: trackers.Actor{ID: self.ID, Login: self.Login, Name: self.Name}, Expires: self.Expires}
	if probe.Deep {
		report.Problems = t.connectionProblems()
	}
	if probe.Destination == nil {
		return report, nil
	}
	err = t.checkDestination(ctx, probe, &report)
	if refused, ok := errors.AsType[*refusal](err); ok && isAboutRepository(refusedStatus(err)) {
		report.Problems = append(report.Problems, trackers.Problem{Key: "into", What: refused.Op + ": " + refused.Detail, Remedy: refused.Remedy})
		return report, nil
	}
	return report, err
}

func isAboutRepository(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusNotFound || status == http.StatusForbidden || status == http.StatusUnavailableForLegalReasons
}

func (t *tracker) connectionProblems() []trackers.Problem {
	var problems []trackers.Problem
	if t.credential.app != nil && t.credential.appPermission != "write" {
		problems = append(problems, trackers.Problem{
			Key: "app_id", What: "the App's installation may not write issues", Remedy: writeRemedy + ", and have the installation accept it",
		})
	}
	if !t.sunset.IsZero() {
		problems = append(problems, trackers.Problem{
			What:   "GitHub ends the API version that this program uses on " + t.sunset.Format(time.DateOnly),
			Remedy: "upgrade findingsync before then", Warning: true,
		})
	}
	return problems
}

func (t *tracker) checkDestination(ctx context.Context, probe trackers.Probe, report *trackers.Report) error {
	repository, err := t.repository(ctx, trackers.Place{ID: probe.Destination.ID, Name: probe.Destination.Name})
	if err != nil {
		return err
	}
	place := placeOf(repository)
	report.Place, report.Exposure = place, exposure(repository)
	if what, remedy := whyUnusable(repository); what != "" {
		report.Problems = append(report.Problems, trackers.Problem{Key: "into", What: place.Name + ": " + what, Remedy: remedy})
		return nil
	}
	if !probe.Deep {
		return nil
	}

	// A fine-grained token can see a repository and not its issues.
	x := &exchange{op: "list the issues of " + place.Name}
	if _, _, err := page[struct{}](ctx, t.api, x, repositoryPath(place)+"/issues?per_page=1"); err != nil {
		return err
	}
	if lacksScope(x.header, "repo", "public_repo") {
		report.Problems = append(report.Problems, trackers.Problem{Key: "token", What: scopeDetail + ", so it can only read " + place.Name, Remedy: scopeRemedy})
	}
	warn := func(key, remedy, format string, args ...any) {
		problem := trackers.Problem{Key: key, What: fmt.Sprintf(format, args...), Remedy: remedy, Warning: true}
		if !slices.Contains(report.Problems, problem) {
			report.Problems = append(report.Problems, problem)
		}
	}
	// GitHub reports every permission as false for some tokens, so trust them only if "pull" is true.
	if can := repository.Permissions; t.credential.app == nil && can["pull"] && !can["push"] {
		warn("into", "give "+report.Account.Login+" the Write role there", "GitHub will drop labels, assignees and milestones in %s", place.Name)
	}
	return t.checkValues(ctx, place, probe, warn)
}

// checkValues warns of the optional values that a create would leave out.
func (t *tracker) checkValues(ctx context.Context, place trackers.Place, probe trackers.Probe, warn func(key, remedy, format string, args ...any)) error {
	literal := func(value string) bool { return value != "" && !strings.Contains(value, "{{") }
	milestones := []string{milestoneOf(probe.Destination.Options)}
	var asked []string
	for _, draft := range probe.Sample {
		milestones = append(milestones, milestoneOf(draft.Options))
		for _, label := range draft.Labels {
			if name := fitLabel(label); literal(label) && name != label {
				warn("labels", "use at most 50 characters, with a letter or a digit and no comma", "the label %q becomes %q", label, name)
			}
		}
		login := assigneeLogin(draft.Assignee)
		if !literal(login) || containsFold(asked, login) {
			continue
		}
		asked = append(asked, login)
		err := t.request(ctx, &exchange{op: "look up an assignee in " + place.Name}, http.MethodGet, repositoryPath(place)+"/assignees/"+url.PathEscape(login), nil, nil)
		if refusedStatus(err) == http.StatusNotFound {
			warn("assignee", "give them access, or name someone else", "%q cannot be assigned in %s", login, place.Name)
		} else if err != nil {
			return err
		}
	}
	delete(t.milestones, place.ID)
	for _, name := range milestones {
		if !literal(name) {
			continue
		}
		number, err := t.milestone(ctx, place, name)
		if err != nil {
			return err
		}
		if number == 0 {
			warn("milestone", "create it, or name another by its title or number", "%s has no milestone %q", place.Name, name)
		}
	}
	return nil
}

func (t *tracker) repository(ctx context.Context, place trackers.Place) (*wireRepository, error) {
	x, repository := &exchange{op: "read the repository " + place.Name}, &wireRepository{}
	err := t.request(ctx, x, http.MethodGet, repositoryPath(place), nil, repository)
	if err == nil && (repository.ID == 0 || !isRepository(repository.FullName)) {
		err = x.notGitHub()
	}
	return repository, err
}

func placeOf(repository *wireRepository) trackers.Place {
	return trackers.Place{ID: strconv.FormatInt(repository.ID, 10), Name: repository.FullName}
}

// exposure errs on the safe side: a repository counts as private only if no field says otherwise.
func exposure(repository *wireRepository) string {
	switch visibility := repository.Visibility; {
	case visibility == "internal":
		return "internal"
	case repository.Private && (visibility == "private" || visibility == ""):
		return ""
	}
	return "public"
}

func whyUnusable(repository *wireRepository) (what, remedy string) {
	switch {
	case repository.Disabled:
		return "GitHub has disabled the repository", "ask its owner, or route to another"
	case repository.Archived:
		return archivedDetail, archivedRemedy
	case !repository.HasIssues:
		return issuesOffDetail, issuesOffRemedy
	}
	return "", ""
}
