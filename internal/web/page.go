package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = template.Must(template.New("page").Funcs(pageFuncs).Parse(pageSource))

	styleSum = sha256.Sum256([]byte(pageStyle))
	// contentPolicy allows the one style sheet and the inline icon, and nothing else.
	contentPolicy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// expiryNotice is how long before a credential expires the page warns of it. The alert rules use the same time.
const expiryNotice = 14 * 24 * time.Hour

func statusPage(opts Options) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		status, err := opts.Status()
		v, code := newView(status), http.StatusOK
		if err != nil {
			v, code = view{Tone: "bad", Headline: "The state cannot be read", Error: err.Error()}, http.StatusServiceUnavailable
		}
		v.Version, v.Style = opts.Version, template.CSS(pageStyle)

		var page bytes.Buffer
		if err := pageTemplate.Execute(&page, v); err != nil {
			http.Error(w, "Cannot draw the status page: "+err.Error()+". Use findingsync status.", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(code)
		_, _ = page.WriteTo(w)
	}
}

// view is what the template draws.
type view struct {
	report.Status
	Version string
	Style   template.CSS
	// Tone is good, warn, bad or idle.
	Tone, Headline string
	// Error is why there is no status.
	Error string

	Connections                            []report.Connection
	Chart                                  chart
	Statuses                               []statusTotal
	AttentionTotal, UnroutedTotal, Backlog int
}

type statusTotal struct {
	Status string
	Count  int
}

func newView(status report.Status) view {
	status.Platform.Name = report.Platform
	v := view{
		Status:         status,
		Connections:    append([]report.Connection{status.Platform}, status.Trackers...),
		Chart:          newChart(status.Ages),
		AttentionTotal: report.Sum(status.AttentionBy),
		UnroutedTotal:  report.Sum(status.Unrouted),
	}
	for _, tracker := range status.Trackers {
		v.Backlog += tracker.Backlog
	}
	for _, row := range byStatus(status.Findings) {
		if total := report.Sum(row.counts); total > 0 || row.status != otherStatus {
			v.Statuses = append(v.Statuses, statusTotal{row.status, total})
		}
	}
	v.Tone, v.Headline = v.headline()
	return v
}

// headline returns the page's top line, which names the worst problem, and its tone.
func (v view) headline() (tone, text string) {
	failing, paused := v.connectionsIn(report.Failing), v.connectionsIn(report.Paused)
	switch {
	case v.AttentionBy[report.StateFailed] > 0:
		return "bad", "Stopped, because the state file does not work"
	case failing != "":
		return "bad", "Cannot sync with " + failing
	case v.AttentionBy[report.ReloadRefused] > 0:
		return "warn", "Running on the old config, because a reload was refused"
	case v.Platform.State == report.Untried:
		return "idle", "Waiting for the first cycle"
	case !v.Healthy:
		return "bad", "Not in step"
	case v.AttentionTotal == 1:
		return "warn", "Running, and 1 thing needs attention"
	case v.AttentionTotal > 1:
		return "warn", "Running, and " + number(v.AttentionTotal) + " things need attention"
	case paused != "":
		return "warn", "Running, with " + paused + " paused"
	case v.Backlog > 0:
		return "good", "Running, with " + count(v.Backlog, "ticket") + " still to file"
	}
	return "good", "Running, and nothing needs attention"
}

func (v view) connectionsIn(state string) string {
	var names []string
	for _, c := range v.Connections {
		if c.State == state {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}

// moment is a time, with words such as "2 hours ago" that count from when the status was read.
type moment struct {
	Time     time.Time
	Relative string
}

// When prepares a time for the template "time".
func (v view) When(t time.Time) moment { return moment{t, relative(t, v.At)} }

// Expiring reports whether a credential expires soon, or has expired.
func (v view) Expiring(end time.Time) bool { return end.Sub(v.At) < expiryNotice }
