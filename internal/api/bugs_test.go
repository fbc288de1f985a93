package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func (s *site) Bugs(q report.BugQuery, visit func(report.Bug) error) (int, error) {
	s.calls = append(s.calls, fmt.Sprintf("bugs all=%t search=%s", q.All, q.Search))
	for i := q.Offset; i < min(q.Offset+q.Limit, s.total) && s.err == nil; i++ {
		b := someBug
		b.ID = fmt.Sprint(i)
		_ = visit(b)
	}
	return s.total, s.err
}

func (s *site) Bug(id string) (report.BugDetail, error) {
	s.calls = append(s.calls, "bug "+id)
	return someDetail, s.err
}

func (s *site) Report(q report.ReportQuery) (report.Report, error) {
	s.calls = append(s.calls, "report "+q.By)
	return someReport, s.err
}

func (s *site) Gate(q report.GateQuery) (report.Gate, error) {
	s.calls = append(s.calls, fmt.Sprintf("gate %s strict=%t", q.Target, q.Strict))
	return s.gate, s.err
}

func (s *site) get(token, path string) *httptest.ResponseRecorder {
	return s.send(http.MethodGet, path, "Bearer "+token, "")
}

func TestFollowingTheLinksGivesEveryBugOnce(t *testing.T) {
	for _, c := range []struct {
		query        string
		total, pages int
	}{{"", 0, 1}, {"", 100, 1}, {"", 201, 3}, {"&limit=1000", 1001, 2}} {
		s := newSite(t)
		s.total = c.total
		seen := 0
		for path := bugsPath + "?all&search=a%26b%3E" + c.query; path != ""; {
			w := s.get(reader, path)
			var page []report.Bug
			if err := json.Unmarshal(w.Body.Bytes(), &page); err != nil || page == nil || w.Header().Get("X-Total-Count") != fmt.Sprint(c.total) {
				t.Fatalf("%s: %v %v %s", path, err, w.Header(), w.Body)
			}
			for _, b := range page {
				if b.ID != fmt.Sprint(seen) {
					t.Fatalf("%s has bug %s in place of %d", path, b.ID, seen)
				}
				seen++
			}
			path = strings.TrimSuffix(strings.TrimPrefix(w.Header().Get("Link"), "<"), `>; rel="next"`)
		}
		if seen != c.total || len(s.calls) != c.pages || s.calls[c.pages-1] != "bugs all=true search=a&b>" {
			t.Errorf("%+v: %d bugs from %q", c, seen, s.calls)
		}
	}
}

func TestADoubtfulQueryIsRefusedBeforeTheEngineHearsOfIt(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]string{
		"bugs?limit=1001":              "from 1 to 1000",
		"bugs?limit=0":                 "from 1 to 1000",
		"bugs?project=":                "project is empty",
		"bugs?project=%zz":             "cannot be read",
		"report?project=a;b":           "cannot be read",
		"report?traget=a":              "the nearest is target",
		"gate":                         "give a target",
		"gate?project=Shop&target=%20": "target is empty",
		"gate?target=a&overdue=":       "overdue is empty",
	} {
		s.wantRefusal(s.get(reader, "/api/v1/"+path), 400, want)
	}
	s.wantCalls()
}

func TestTheEnginesErrorsHaveTheirStatuses(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		err    error
		paths  string
		status int
		words  string
	}{
		{report.BadQuery(`the nearest is "Shop"`), "bugs report gate?target=a", 400, `the nearest is "Shop"`},
		{report.ErrNoSuchBug, "bugs/f1", 404, "no such bug"},
		{report.ErrNotCounted, "bugs bugs/f1 report", 503, "not been counted"},
		{errors.New("damaged"), "bugs bugs/f1 report gate?target=a", 500, "log"},
	} {
		s.err = c.err
		for path := range strings.FieldsSeq(c.paths) {
			s.wantRefusal(s.get(reader, "/api/v1/"+path), c.status, c.words)
		}
	}
}

func TestAGateTokenOpensTheGateAndNothingWithATitle(t *testing.T) {
	s := newSite(t)
	for result, status := range map[string]int{report.GatePassed: 200, report.GateBlocked: 200, report.GateUnknown: 503} {
		s.gate = gates[result]
		for _, token := range []string{gatekeeper, reader} {
			if w := s.get(token, gatePath+"?target=a"); w.Code != status || !strings.Contains(w.Body.String(), `"result":"`+result) {
				t.Errorf("%s: %d %s", result, w.Code, w.Body)
			}
		}
	}
	for _, path := range []string{"bugs", "bugs/f1", "report"} {
		s.wantRefusal(s.get(gatekeeper, "/api/v1/"+path), 403, "lacks the right read")
	}
	s.wantRefusal(s.get(deployer, gatePath+"?target=a"), 403, "lacks the right gate")
	s.wantRefusal(s.post(reader, goodBody), 403, "lacks the right deploy")
}
