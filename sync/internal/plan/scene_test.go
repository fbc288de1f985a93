package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
	"github.com/google/go-cmp/cmp"
)

// noon is when every scene starts. It is a Monday.
var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// The people in a scene.
const (
	developer = "dev"
	approver  = "sec"
)

// scene builds a Case step by step. It starts as an open ticket for the OPEN finding f1,
// with a retest delay of an hour. Each step takes a minute.
type scene struct {
	Case
	t *testing.T
	// out is the latest plan, and text has the comments and reasons of the latest sync.
	out  Outcome
	text string
}

// ticketCase is a row of a table test. Want is what scene.sync returns after the given steps.
type ticketCase struct {
	name  string
	given func(*scene)
	want  []string
	// says is a part of a comment or of a transition's reason, and neverSays is not.
	says, neverSays string
}

func runTicketCases(t *testing.T, cases []ticketCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			c.given(s)
			equal(t, s.sync(), c.want)
			if !strings.Contains(s.text, c.says) || c.neverSays != "" && strings.Contains(s.text, c.neverSays) {
				t.Errorf("want %q and never %q in:\n%s", c.says, c.neverSays, s.text)
			}
		})
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func newScene(t *testing.T) *scene {
	high := SeverityLabel(model.High)
	s := &scene{t: t, Case: Case{
		Now: noon, Title: "SQL injection",
		Findings: map[string]*record.Finding{}, Sessions: map[string]*record.Session{},
		Route: &config.Route{
			Approvers: []string{approver},
			Retest:    config.Retest{Mode: config.RetestRun, Delay: time.Hour, TimeLimit: time.Hour, Targets: config.Hosts{"shop.example"}},
		},
		Ticket: &record.Ticket{
			Key: "SEC-1", URL: "https://tracker.example/SEC-1", State: trackers.Open, Labels: []string{high}, OurLabels: []string{high},
			Agreed: marker.Revision{Content: "v1", Title: TitleKey("SQL injection"), Severity: model.High},
		},
	}}
	s.add("f1", marker.Ticket)
	s.Ticket.Members[0].Shown = record.ShownFromStart
	return s
}

func (s *scene) wait(d time.Duration) { s.Now = s.Now.Add(d) }

// add puts a new OPEN finding, from a session of its own, on the ticket.
func (s *scene) add(id string, how marker.Kind) *record.Finding {
	s.wait(time.Minute)
	session := &record.Session{ID: "pentest-" + id, Address: "https://shop.example/app", Created: s.Now}
	s.Sessions[session.ID] = session
	s.Findings[id] = &record.Finding{ID: id, Session: session.ID, Status: model.Open, Severity: model.High, Rev: "v1", Found: s.Now, HistoryRead: true}
	s.Ticket.Members = append(s.Ticket.Members, record.Member{Finding: id, How: how, Since: s.Now, Status: model.Open})
	return s.Findings[id]
}

// event logs what someone does on the ticket. An empty login is our own account.
func (s *scene) event(login string, kind trackers.EventKind, text string) *record.Entry {
	s.wait(time.Minute)
	t := s.Ticket
	switch kind {
	case trackers.ClosedFixed:
		t.State = trackers.Done
	case trackers.ClosedNotPlanned, trackers.MarkedAccepted, trackers.MarkedFalse:
		t.State = trackers.NotPlanned
	case trackers.Reopened:
		t.State = trackers.Open
	}
	t.Log = append(t.Log, record.Entry{Key: fmt.Sprint("e", len(t.Log)), Kind: kind, At: s.Now, Seen: s.Now, Login: login, Own: login == "", Text: text})
	return &t.Log[len(t.Log)-1]
}

func (s *scene) close(login string) *record.Entry  { return s.event(login, trackers.ClosedFixed, "") }
func (s *scene) reopen(login string) *record.Entry { return s.event(login, trackers.Reopened, "") }

// comment logs a comment as a read of a ticket of this release would.
func (s *scene) comment(login, text string) *record.Entry {
	t := *s.Ticket
	t.CommandSet = CommandSet
	event := trackers.Event{Kind: trackers.Commented, At: s.Now.Add(time.Minute), Text: text}
	read := NewInbox(&t, []trackers.Event{event}, func(trackers.Actor) bool { return false }, nil, false).Entry(0)
	e := s.event(login, trackers.Commented, text)
	e.Digest, e.Answers = read.Digest, read.Answers
	return e
}

// becomes is a change of status that someone makes on the platform.
func (s *scene) becomes(id string, status model.Status) *record.Item {
	s.wait(time.Minute)
	f := s.Findings[id]
	f.Status = status
	f.History = append(f.History, record.Item{Key: fmt.Sprint(id, "h", len(f.History)), Status: status, At: s.Now})
	return &f.History[len(f.History)-1]
}

// settled has f1 settled on the platform, and the ticket closed for it.
func (s *scene) settled(status model.Status) {
	s.becomes("f1", status)
	s.sync()
}

// claimed has the ticket closed as fixed, the delay over, and the findings IN_RETEST.
func (s *scene) claimed() {
	s.close(developer)
	s.wait(time.Hour)
	s.sync()
}

// sessionCreated gives the latest plan's order a retest session that has not been started.
func (s *scene) sessionCreated() *record.Session {
	s.wait(time.Minute)
	ref := s.out.Order.RetestRef
	session := &record.Session{
		ID: fmt.Sprint("retest-", len(s.Sessions)), Address: s.out.Order.Origin.Address, Status: model.Halted, Created: s.Now,
		Retest: &record.Retest{Refs: []marker.RetestRef{ref}, Run: true},
	}
	s.Sessions[session.ID] = session
	s.Findings[ref.Finding].Retests = append(s.Findings[ref.Finding].Retests, session.ID)
	return session
}

// retestRunning is claimed, with the retest session started.
func (s *scene) retestRunning() *record.Session {
	s.claimed()
	session := s.sessionCreated()
	session.Status, session.Retest.Started = model.Active, s.Now
	return session
}

func (s *scene) ends(session *record.Session, status model.SessionStatus) {
	s.wait(time.Minute)
	session.Status, session.Retest.Ended = status, s.Now
}

// sync plans and carries out the plan until nothing is left to do, as a cycle would. It returns
// a line for each action, followed by the retest order and the attention that remain.
func (s *scene) sync() (lines []string) {
	s.t.Helper()
	s.text = ""
	for range 20 {
		s.out = Ticket(s.Case)
		actions := slices.Concat(s.out.Transitions, Keep(s.Ticket, s.out, time.Minute, s.Now))
		if len(actions) == 0 {
			return append(lines, remaining(s.out)...)
		}
		lines = append(lines, fmt.Sprintf("%s (%s)", s.carryOut(actions[0]), actions[0].Reason))
	}
	s.t.Fatalf("the plan never comes to rest: %q", lines)
	return nil
}

func remaining(out Outcome) (lines []string) {
	switch order := out.Order; {
	case order == nil:
	case order.Ask != "":
		lines = append(lines, "start "+order.Session.ID)
	case order.Ready:
		lines = append(lines, "retest "+order.Finding)
	default:
		lines = append(lines, "retest "+order.Finding+" after the delay")
	}
	for _, trouble := range out.Attention {
		lines = append(lines, "attention ("+trouble.Reason+")")
	}
	return lines
}

// carryOut changes the scene as an action would, and describes the action.
func (s *scene) carryOut(a Action) string {
	t := s.Ticket
	switch a.Kind {
	case Transition:
		item := s.becomes(a.Finding, a.To)
		item.Key, item.Marker = record.TransitionKey(a.Marker), a.Marker.String()
		s.text += a.Text + "\n"
		return fmt.Sprintf("%s to %s by %s", a.Finding, a.To, a.Basis)
	case Comment:
		s.event("", trackers.Commented, "").Marker = a.Marker.String()
		s.text += plainText(a.Say)
		if len(a.Notify) > 0 {
			s.text += "notifies " + strings.Join(a.Notify, ", ") + "\n"
		}
		switch a.Marker.Kind {
		case marker.Join, marker.Link:
			on := record.MemberIn(a.Marker, s.Now)
			if *t.Member(a.Finding) = on; a.Marker.Repeat != "" {
				t.Covers = append(t.Covers, record.Cover{Member: on, Repeat: a.Marker.Repeat, Severity: a.Marker.Severity})
			}
		case marker.Unlink, marker.Retire:
			t.ApplyDeparture(a.Marker)
		}
		return describeComment(a)
	case Close:
		s.close("")
		t.State = a.State
		return "close as " + string(a.State)
	case Reopen:
		s.reopen("")
		return "reopen"
	}
	t.Agreed, t.OurLabels = a.Revision, a.Labels
	t.Labels = append(t.Labels, a.AddLabels...)
	t.Labels = slices.DeleteFunc(t.Labels, func(label string) bool { return slices.Contains(a.RemoveLabels, label) })
	return describeEdit(a)
}

func describeComment(a Action) string {
	switch {
	case a.Evidence != nil:
		return "comment with evidence"
	case a.Details != "":
		return "comment with the text of " + a.Details
	}
	return "comment"
}

func describeEdit(a Action) string {
	line := "edit"
	for _, field := range a.Fields {
		line += " " + string(field)
	}
	for _, label := range a.AddLabels {
		line += " +" + label
	}
	for _, label := range a.RemoveLabels {
		line += " -" + label
	}
	return line
}

func plainText(blocks []trackers.Block) (text string) {
	for _, block := range blocks {
		for _, span := range block.Spans {
			text += span.Text
		}
		text += "\n" + plainText(block.Blocks) + plainText(slices.Concat(block.Items...))
	}
	return text
}

// loadRoutes returns the routes of a config that has the trackers a and b. Most values
// of a route can be written as a literal, but templates and windows can only be loaded.
func loadRoutes(t *testing.T, routes string) []*config.Route {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	text := `
platform: {url: 'https://127.0.0.1:1', auth_header: X-Key, api_key: k}
trackers: {a: {type: board, url: 'https://127.0.0.1:2'}, b: {type: board, url: 'https://127.0.0.1:3'}}
routes: ` + routes
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	board := trackers.Adapter{Type: "board", NewSettings: func() any { return &struct{}{} }, Place: func(into string) (string, error) { return into, nil }}
	c, err := config.Load(path, []trackers.Adapter{board})
	if err != nil {
		t.Fatal(err)
	}
	return c.Routes
}

// nights is a retest window that is closed at noon.
func nights(t *testing.T) config.Window {
	return loadRoutes(t, "[{tracker: a, into: x, retest: {window: '22:00-06:00'}}]")[0].Retest.Window
}
