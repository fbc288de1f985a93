// Package pages draws the read-only pages: the overview, the bugs, the report and the health of the sync.
// They have no script and load nothing. Every link between them is relative, so they work under a proxy's path prefix.
package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
)

// Source answers queries about bugs, as the engine does.
type Source interface {
	Bugs(q report.BugQuery, visit func(report.Bug) error) (total int, err error)
	Bug(id string) (report.BugDetail, error)
	Report(q report.ReportQuery) (report.Report, error)
	FilterNames() (report.Names, error)
}

// Site is what the pages are drawn from. It is asked for each request, from several goroutines at once.
type Site struct {
	Source  Source
	Status  func() (report.Status, error)
	Version string
}

// Routes returns the handlers by their patterns for [http.ServeMux]. They name vulnerabilities, so the caller must guard each.
func (s Site) Routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /{$}":       s.serve(overviewTab, s.overview),
		"GET /bugs":      s.serve(bugsTab, s.list),
		"GET /bugs.csv":  s.download,
		"GET /bugs/{id}": s.serve(bugsTab, s.bug),
		"GET /report":    s.serve(reportTab, s.report),
		"GET /health":    s.serve(healthTab, s.health),
	}
}

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed style.css
	style string

	templates = template.Must(template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html"))
	styleSum  = sha256.Sum256([]byte(style))

	// ContentPolicy is the pages' Content-Security-Policy. It allows their style sheet, icon and forms, and nothing else.
	ContentPolicy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// anchor is a link to one of the pages.
type anchor struct{ Label, Href string }

var (
	overviewTab = anchor{"Overview", "./"}
	bugsTab     = anchor{"Bugs", "bugs"}
	reportTab   = anchor{"Report", "report"}
	healthTab   = anchor{"Health", "health"}
)

// page is a template with what it draws.
type page struct {
	Title, Template string
	Body            any
	// Live pages reload themselves. They have no form, whose entries that would lose.
	Live bool
	// Status is as of the moment that the page shows. It is zero if it could not be read.
	Status report.Status
}

// frame is a page with what stands around it.
type frame struct {
	page
	// Root leads from the page's address to the overview's.
	Root    string
	Tabs    []anchor
	Tab     anchor
	Version string
	Style   template.CSS
}

// Stale reports whether the bugs may have changed on the platform unseen. Live pages say that in their headline.
func (f frame) Stale() bool { return !f.Live && f.Status.Platform.State == report.Failing }

func (s Site) serve(tab anchor, build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch p, err := build(r); {
		case errors.Is(err, report.ErrNotCounted): // The status is 200, or a proxy would put its own page in place of ours.
			s.draw(w, r, tab, http.StatusOK, notCounted.page(r))
		case err != nil:
			s.refuse(w, r, tab, err)
		default:
			s.draw(w, r, tab, http.StatusOK, p)
		}
	}
}

func (s Site) draw(w http.ResponseWriter, r *http.Request, tab anchor, code int, p page) {
	f := frame{page: p, Root: root(r), Tabs: []anchor{overviewTab, bugsTab, reportTab, healthTab}, Tab: tab, Version: s.Version, Style: template.CSS(style)}
	var out bytes.Buffer
	err := errors.Join(templates.ExecuteTemplate(&out, "top", f), templates.ExecuteTemplate(&out, p.Template, p.Body), templates.ExecuteTemplate(&out, "bottom", f))
	if err != nil {
		http.Error(w, "Cannot draw the page: "+err.Error()+". Use findingsync status.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = out.WriteTo(w) // this fails only if the browser has gone
}

func root(r *http.Request) string {
	return strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1)
}

// parameters returns a request's. Unlike [url.URL.Query] it refuses a malformed one, since dropping a filter would choose other bugs.
func parameters(r *http.Request) (url.Values, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, report.BadQuery("the address is malformed: " + err.Error())
	}
	return values, nil
}

// address returns a link to a page with some parameters changed. changes alternates between names and values.
// Parameters with an empty value are left out.
func address(path string, values url.Values, changes ...string) string {
	kept := url.Values{}
	for name := range values {
		kept.Set(name, values.Get(name))
	}
	for i := 0; i < len(changes); i += 2 {
		kept.Set(changes[i], changes[i+1])
	}
	for name := range kept {
		if kept.Get(name) == "" {
			kept.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+kept.Encode(), "?")
}
