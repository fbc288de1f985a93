package gitlab

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

func TestCheckNamesEachProblemWithARemedy(t *testing.T) {
	project := func(change func(*gitlabsim.Project)) func(*world, *trackers.Draft) {
		return func(w *world, _ *trackers.Draft) { w.sim.SetProject(shop, change) }
	}
	role := func(role gitlabsim.Role) func(*world, *trackers.Draft) {
		return func(w *world, _ *trackers.Draft) { w.sim.SetRole(shop, sandbox.Bot, role) }
	}
	for want, c := range map[string]struct {
		arrange func(*world, *trackers.Draft)
		warning bool
	}{
		"is archived":         {arrange: project(func(p *gitlabsim.Project) { p.Archived = true })},
		"marked for deletion": {arrange: project(func(p *gitlabsim.Project) { p.DeletedOn = "2031-01-01" })},
		"switched off":        {arrange: project(func(p *gitlabsim.Project) { p.IssuesAccess = "disabled" })},
		"below Reporter":      {arrange: role(gitlabsim.Planner)},
		"404":                 {arrange: role(gitlabsim.NoRole)},
		"is no member":        {func(_ *world, d *trackers.Draft) { d.Assignee = "left-the-company" }, true},
		"has no priority":     {func(_ *world, d *trackers.Draft) { d.Priority = "High" }, true},
	} {
		t.Run(want, func(t *testing.T) {
			w, sample := newWorld(t, gitlabsim.Options{}), trackers.Draft{Assignee: "@Approver"}
			c.arrange(w, &sample)
			got := w.check(trackers.Probe{Destination: &w.into, Deep: true, Sample: []trackers.Draft{sample}}).Problems
			if len(got) != 1 || !strings.Contains(got[0].What, want) || got[0].Remedy == "" || got[0].Warning != c.warning || w.gate.Take().Writes > 0 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestCheckKnowsTheTokensScopeAndLastDay(t *testing.T) {
	w := newWorld(t, gitlabsim.Options{})
	w.sim.SetToken(sandbox.Bot, "read_api", time.Date(2999, time.March, 10, 0, 0, 0, 0, time.UTC))
	report := w.check(trackers.Probe{Deep: true})
	if len(report.Problems) != 1 || report.Problems[0].Key != "token" || report.Expires.Format(time.DateOnly) != "2999-03-09" {
		t.Errorf("got %+v", report)
	}
	if failure := w.failure(w.tryCreate(draft(1)).Err); !strings.Contains(failure.Detail, "scope api") {
		t.Errorf("got %v", failure)
	}
}

func TestARenamedProjectIsFollowed(t *testing.T) {
	w := newWorld(t, gitlabsim.Options{Prefix: "/gitlab"})
	d := draft(1)
	d.Assignee = "@Approver"
	ticket := w.create(d)
	w.sim.Rename(shop, "acme/store")
	if got := w.check(trackers.Probe{Destination: &trackers.Destination{Name: shop}}).Place; got != (trackers.Place{ID: w.place.ID, Name: "acme/store"}) {
		t.Errorf("the old path leads to %+v", got)
	}
	w.comment(trackers.Ticket{Key: ticket.Key}, words("Hello"))
	if got := w.sim.Ticket(w.get(ticket).Key); got.Key != "acme/store#1" || len(got.Comments) != 1 || got.Assignee != sandbox.Approver {
		t.Errorf("got %+v", got)
	}
}

func TestFailuresAreClassifiedAndQuoteNothing(t *testing.T) {
	const echo = `{"message": {"title": ["` + exploit + `"]}}`
	for name, c := range map[string]struct {
		fault sandbox.Fault
		want  trackers.Error
	}{
		"a lost reply":    {sandbox.AfterEffect(sandbox.Drop), trackers.Error{Kind: trackers.Unknown}},
		"502":             {sandbox.Answer(http.StatusBadGateway, "<html>"), trackers.Error{Kind: trackers.Unknown}},
		"a sign-in page":  {sandbox.Answer(http.StatusOK, "<html>"), trackers.Error{Kind: trackers.Unknown}},
		"spam":            {sandbox.Answer(http.StatusBadRequest, echo), trackers.Error{Kind: trackers.Refused}},
		"a CAPTCHA":       {sandbox.Answer(http.StatusConflict, echo), trackers.Error{Kind: trackers.Refused}},
		"a revoked token": {sandbox.Answer(http.StatusUnauthorized, echo), trackers.Error{Kind: trackers.Refused, Credential: true}},
		"a firewall":      {sandbox.Answer(http.StatusForbidden, "<html>"+exploit), trackers.Error{Kind: trackers.Refused, Intercepted: true}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, gitlabsim.Options{}, func(w *world) {
				w.gate.Inject(onWrites(c.fault))
				got := w.failure(w.tryCreate(draft(1)).Err)
				if got.Kind != c.want.Kind || got.Credential != c.want.Credential || got.Intercepted != c.want.Intercepted ||
					got.Kind == trackers.Refused && got.Remedy == "" || strings.Contains(got.Error(), exploit) || w.gate.Take().Writes != 1 {
					w.Errorf("got %#v", got)
				}
			})
		})
	}
}

func TestARateLimitIsAWait(t *testing.T) {
	for _, bare := range []bool{false, true} {
		simulate(t, gitlabsim.Options{EnforceLimits: true, BareLimits: bare}, func(w *world) {
			ticket := w.create(draft(1))
			for range 60 {
				w.comment(ticket, words("Hello"))
			}
			_, err := w.tracker.Comment(w.Context(), w.ref(ticket), words("Hello"), marker(2))
			if got := w.failure(err); got.Kind != trackers.Wait || got.Until.IsZero() != bare {
				w.Errorf("got %#v", got)
			}
		})
	}
}

func TestPlacesAndKeys(t *testing.T) {
	for into, want := range map[string]string{"Acme/Web/Team/Shop.git": "acme/web/team/shop", "shop": "", "acme/../shop": "", "acme/shop/-/issues": ""} {
		if got, err := parsePlace(into); got != want || (err == nil) != (want != "") {
			t.Errorf("parsePlace(%q) = %q, %v", into, got, err)
		}
	}
	site := &url.URL{Host: host, Path: "/gitlab"}
	for text, want := range map[string]string{
		"https://gitlab.example/gitlab/a/b/c/-/issues/7#note_1": "a/b/c#7", "https://gitlab.example/gitlab/a/b/-/work_items/7": "a/b#7",
		"https://gitlab.example/gitlab/a/b/issues/7": "a/b#7", "https://gitlab.example/gitlab/a/b/-/merge_requests/7": "",
		"https://gitlab.example/a/b/-/issues/7": "", "https://other.example/gitlab/a/b/-/issues/7": "", "b#7": "",
	} {
		if got, _ := rest.Locator(site, keyForm, pageForm)(text); got.Key != want {
			t.Errorf("locate(%q) = %q, want %q", text, got.Key, want)
		}
	}
}

func TestASignedDeliveryIsGenuineOnlyWhole(t *testing.T) {
	w, secret := newWorld(t, gitlabsim.Options{}), "whsec_"+base64.StdEncoding.EncodeToString([]byte("a signing token"))
	next := sandbox.Subscribe(w.sim, secret)
	ticket, reader := w.create(draft(1)), w.tracker.(trackers.Webhooks)
	header, body := next()
	if hints, genuine := reader.ReadDelivery(secret, header, body); !genuine || len(hints) != 1 || hints[0].ID != ticket.ID {
		t.Errorf("got %+v, %t", hints, genuine)
	}
	if _, genuine := reader.ReadDelivery(secret, header, append(body, ' ')); genuine {
		t.Error("another body is genuine")
	}
	header = http.Header{"X-Gitlab-Token": {secret}}
	if hints, genuine := reader.ReadDelivery(secret, header, []byte(`{"object_kind": "merge_request", "object_attributes": {"id": 7}}`)); !genuine || len(hints) > 0 {
		t.Errorf("a merge request gives %+v, %t", hints, genuine)
	}
}
