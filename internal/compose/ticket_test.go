package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/trackers"
)

// routeWith loads a route that has one template.
func routeWith(t *testing.T, key, template string) *config.Route {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	text := fmt.Sprintf(`platform: {url: "http://127.0.0.1:1", auth_header: X-API-Key, api_key: k}
state: state.db
trackers: {desk: {type: desk, url: "http://127.0.0.1:1"}}
routes: [{tracker: desk, into: SEC, %s: %q}]
`, key, template)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	none := func() any { return &struct{}{} }
	c, err := config.Load(path, []trackers.Adapter{{
		Type: "desk", NewSettings: none, NewOptions: none, Place: func(into string) (string, error) { return into, nil },
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c.Routes[0]
}

func sampleTicket() Ticket {
	return Ticket{
		Route: &config.Route{Retest: config.Retest{Mode: config.RetestRequest, Delay: time.Hour}},
		Subject: model.Subject{
			ID: "5d1c7a3e-2b64", Title: "SQL injection", Severity: model.High, Score: 7.5, Vector: "CVSS:3.1/AV:N",
			Address: "https://shop.example", Host: "shop.example", SessionID: "s1", Project: model.Project{Name: "Shop"},
		},
		Content: model.Content{Description: "# Cause\nIt is *raw*.\n\n- see\n  ```\n  secret()\n  ```", PoC: "GET /canary HTTP/1.1", Remediation: "Bind."},
		Due:     time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC),
	}
}

func wantText(t *testing.T, got string, present, absent []string) {
	t.Helper()
	for _, text := range present {
		if !strings.Contains(got, text) {
			t.Errorf("no %q in\n%s", text, got)
		}
	}
	for _, text := range absent {
		if strings.Contains(got, text) {
			t.Errorf("%q is in\n%s", text, got)
		}
	}
}

func TestBuiltinBody(t *testing.T) {
	ticket := sampleTicket()
	ticket.Content.Redacted = true
	details := `p‹b«Severity:» High (7.5) c«CVSS:3.1/AV:N»
b«Target:» c«https://shop.example»
b«Project:» Shop
b«Due:» 2026-03-01›
§ h3‹Description› h4‹Cause› p‹It is i«raw».› list0‹p‹see› code:‹secret()››
§ h3‹Proof of concept› code:http‹GET /canary HTTP/1.1›
§ h3‹Remediation› p‹Bind.›
§ p‹i«` + redactedNotice + `»›`
	if got := showDocument(Details(ticket)); got != details {
		t.Errorf("got\n%s", got)
	}
	wantText(t, showDocument(Body(ticket)), []string{details + "\n§ rule‹›", "b«Finding:» c«5d1c7a3e-2b64»\nb«Session:» c«s1»"}, nil)
}

func TestRedactionNoteFollowsTheTextThatItIsAbout(t *testing.T) {
	ticket := sampleTicket()
	ticket.Content.Redacted, ticket.Content.PoC = true, "GET /?key=[REDACTED] HTTP/1.1"
	wantText(t, showDocument(Body(ticket)), []string{"HTTP/1.1›\n§ p‹i«" + redactedNotice + "»›\n§ h3‹Remediation›"}, nil)
}

func TestBodyNamesTheCommandsOnlyWhereSomeoneMayUseThem(t *testing.T) {
	ticket := sampleTicket()
	wantText(t, showDocument(Body(ticket)), nil, []string{"/accept-risk"})
	ticket.Route.Approvers = []string{"ana"}
	wantText(t, showDocument(Body(ticket)), []string{"c«/accept-risk REASON»"}, nil)
}

func TestBodySaysWhatClosingDoes(t *testing.T) {
	for want, retest := range map[string]config.Retest{
		"starts no retest":                                           {Mode: config.RetestOff},
		"After 90 minutes a retest is requested":                     {Mode: config.RetestRequest, Delay: 90 * time.Minute},
		"After the next deployment, or 2 days without one, a retest": {Mode: config.RetestRequest, After: config.AfterDeploy, DeployTimeout: 48 * time.Hour},
		"Then a retest is requested":                                 {Mode: config.RetestRun, Targets: config.Hosts{"other.example"}},
		"After 1 day the pentest platform retests it":                {Mode: config.RetestRun, Delay: 24 * time.Hour, Targets: config.Hosts{"shop.example"}},
	} {
		ticket := sampleTicket()
		ticket.Route.Retest = retest
		wantText(t, showDocument(Body(ticket)), []string{want}, nil)
	}
}

func TestSummaryLeavesOutProofAndCode(t *testing.T) {
	ticket := sampleTicket()
	ticket.Summary = true
	for _, route := range []*config.Route{
		nil, routeWith(t, "body", "{{.Description}} {{.PoC}}"), routeWith(t, "body", "```\n{{.Description}} {{.PoC}}\n```"),
	} {
		ticket.Route = route
		wantText(t, showDocument(Body(ticket)), []string{"raw", noCodeNotice, "proof of concept is left out"}, []string{"canary", "secret()"})
	}
}

func TestTemplatedBody(t *testing.T) {
	const hostile = "**x** | [y](https://evil.example) zqx0xqz"
	const inert = "**x** | [y](c«https://evil.example») zqx0xqz"
	for _, c := range [][2]string{
		{"# {{.Title}}\n[Wiki](https://wiki.example/?a=1&amp;b) https://help.example \\*",
			"h1‹" + inert + "› p‹https://wiki.example/?a=1&b«Wiki» https://help.example«https://help.example» *›"},
		{"|T|S|\n|-|-|\n|{{.Title}}|**{{.Score}}**|", "table‹T¦S·" + inert + "¦b«7.5»›"},
		{"[go](https://w.example/{{.Host}}) <https://{{.Host}}>", "p‹go (c«https://w.example/shop.example») c«https://shop.example»›"},
		{"Fix: {{.Remediation}} soon\n\n> {{.PoC}}", "p‹Fix:›\n§ p‹Bind.›\n§ p‹soon› quote‹code:http‹GET /canary HTTP/1.1››"},
		{"{{if .Impact}}no{{end}}`{{.Remediation}}`", "p‹c«Bind.»›"},
		{`{{if eq .Severity "high"}}{{upper .Project.Name}}: {{.Title}} [a](https://{{.Host}}){{end}}`,
			"p‹SHOP: " + inert + " a (c«https://shop.example»)›"},
		{"{{range $k, $v := .Project.Metadata}}{{$k}}={{$v}}{{end}} {{.Project.Metadata.team}}", "p‹team=# a*k*=v # a›"},
	} {
		ticket := sampleTicket()
		ticket.Route, ticket.Subject.Title = routeWith(t, "body", c[0]), hostile
		ticket.Subject.Project.Metadata = map[string]string{"*k*": "v", "team": "# a"}
		own, closing, _ := strings.Cut(showDocument(Body(ticket)), "\n§ rule‹›")
		if own != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], own, c[1])
		}
		wantText(t, closing, []string{"5d1c7a3e-2b64", "https://shop.example", "2026-03-01"}, nil)
	}
}

func TestATemplateThatFailsGivesWayToTheBuiltinBody(t *testing.T) {
	ticket := sampleTicket()
	ticket.Route = routeWith(t, "body", "{{index .Impact 3}}")
	wantText(t, showDocument(Body(ticket)), []string{"h3‹Description›"}, nil)
}

func TestTitle(t *testing.T) {
	s := sampleTicket().Subject
	for _, c := range []struct {
		route       *config.Route
		title, want string
	}{
		{nil, " a\r\n\tb\u202e\x00c ", "a b c"},
		{&config.Route{}, " \n", "Untitled finding 5d1c7a3e on shop.example"},
		{routeWith(t, "title", "[{{.Severity}}] {{.Title}}"), "a\nb", "[high] a b"},
		{routeWith(t, "title", "{{.Project.Metadata.none}}"), "a", "a"},
	} {
		s.Title = c.title
		if Title(c.route, s) != c.want {
			t.Errorf("got %q, want %q", Title(c.route, s), c.want)
		}
	}
}

func TestSay(t *testing.T) {
	got := show([]trackers.Block{Say("**%s** did `/x %s` %d times, 5%% * %s", "**a**", "`b` %s", 3, model.Open)})
	if want := "p‹b«**a**» did c«/x `b` %s» 3 times, 5% * OPEN›"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestEvidence(t *testing.T) {
	r, err := redact.New(true, nil)
	if err != nil {
		t.Fatal(err)
	}
	// The key's first line falls in the part that is cut.
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("canarycanarycanary\n", 500) + "-----END PRIVATE KEY-----"
	events := make([]model.Event, 7)
	events[0].Task = "oldest"
	events[6] = model.Event{Task: "Replay\nit", Command: "curl -u a:canary x", Output: strings.Repeat("語", 2000) + key, Analysis: "Still **open**."}
	wantText(t, showDocument(Evidence(events, r, false)),
		[]string{"p‹b«Step 7:» Replay it› code:shell‹curl -u a:[REDACTED] x›", "語\n[… ", "END PRIVATE", "b«open»", "last 5 of 7", redactedNotice},
		[]string{"canary", "oldest"})
	wantText(t, showDocument(Evidence(events, r, true)), []string{"Replay it", "b«open»", "left out"}, []string{"curl", "語", redactedNotice})
	if doc := Evidence(nil, r, false); doc != nil {
		t.Errorf("no events gave %v", doc)
	}
}

func BenchmarkBody(b *testing.B) {
	ticket := sampleTicket()
	ticket.Content.Description = strings.Repeat("The `q` parameter of the **search** endpoint is put into the query as it is, so any table can be read.\n\n", 30)
	ticket.Content.PoC = strings.Repeat(request+"\n\n", 10)
	for b.Loop() {
		Body(ticket)
	}
}
