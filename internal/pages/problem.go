package pages

import (
	"errors"
	"net/http"

	"github.com/findingsync/findingsync/internal/report"
)

// problem stands in for a page that cannot be shown.
type problem struct {
	Headline, Detail, Advice string
	// Way is where to go from here.
	Way anchor
	// passing problems may end by themselves, so their page reloads.
	passing bool
}

var (
	notCounted = problem{
		Headline: "The bugs have not been counted yet",
		Detail:   "They appear when a cycle has read the platform, which takes a while if there is much to import.",
		Advice:   "If no cycle is running, start one with “findingsync run”. If none succeeds, “findingsync check” says why.",
		Way:      anchor{"See how the sync is doing", healthTab.Href},
		passing:  true,
	}
	noSuchBug = problem{
		Headline: "There is no such bug",
		Detail:   "No bug or finding has this id.",
		Advice:   "The platform may have deleted it, or another shard may have it.",
		Way:      anchor{"Search all bugs", "bugs?all=true"},
	}
)

func (p problem) page(r *http.Request) page {
	p.Way.Href = root(r) + p.Way.Href
	return page{Title: p.Headline, Template: "problem", Body: p, Live: p.passing}
}

// refuse answers with an error's status, and a page that says what to do.
func (s Site) refuse(w http.ResponseWriter, r *http.Request, tab anchor, err error) {
	code, p := http.StatusServiceUnavailable, notCounted
	switch _, mistaken := errors.AsType[report.BadQuery](err); {
	case mistaken:
		code = http.StatusBadRequest
		p = problem{Headline: "This filter cannot be used", Detail: sentence(err.Error()) + ".", Advice: "Go back and correct it, or start again.", Way: anchor{"Clear the filters", tab.Href}}
	case errors.Is(err, report.ErrNoSuchBug):
		code, p = http.StatusNotFound, noSuchBug
	case !errors.Is(err, report.ErrNotCounted):
		p = problem{Headline: "The state cannot be read", Detail: err.Error(), Advice: "See the daemon's log, or run “findingsync status”.", Way: anchor{"Try again", tab.Href}, passing: true}
	}
	s.draw(w, r, tab, code, p.page(r))
}
