package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestADeploymentReachesTheEngineUnderItsTokensName(t *testing.T) {
	for body, want := range map[string]string{
		`{"target": "https://App.example/x", "version": "1.4"}`: "https://App.example/x|1.4|ci",
		`{"version": null, "target": "app.example"}`:            "app.example||ci",
		"\uFEFF" + goodBody + "\r\n":                            "app.example||ci",
		goodBody + strings.Repeat(" ", maxBody-len(goodBody)):   "app.example||ci",
	} {
		s := newSite(t)
		w := s.post(deployer, body)
		var got report.Deployment
		if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || w.Code != 200 || got.Released != 2 {
			t.Errorf("%.60q: %d %s", body, w.Code, w.Body)
		}
		s.wantCalls(want)
	}
}

func TestADoubtfulBodyIsRefusedBeforeTheEngineHearsOfIt(t *testing.T) {
	s := newSite(t)
	for body, want := range map[string]string{
		``:                                       "not one JSON object",
		`null`:                                   "not one JSON object",
		`target=app.example`:                     "not one JSON object",
		`{"target": "app.example"`:               "not one JSON object",
		`[` + goodBody + `]`:                     "not one JSON object",
		goodBody + goodBody:                      "not one JSON object",
		`{}`:                                     "no target",
		`{"target": null}`:                       "no target",
		`{"traget": "app.example"}`:              `"traget" is not known; use only target and version`,
		`{"target": "a.example", "scope": "x"}`:  `"scope" is not known`,
		`{"target": "a.example", "target": "b"}`: `"target" is there twice`,
		`{"target": ["a.example"]}`:              `"target" is not a string`,
		`{"target": "a.example", "version": 4}`:  `"version" is not a string`,
	} {
		s.wantRefusal(s.post(deployer, body), 400, want)
	}
	s.wantRefusal(s.post(deployer, goodBody+strings.Repeat(" ", maxBody)), 413, "64 KiB")
	s.wantCalls()
}

func TestATargetThatTheEngineRefusesIsTheCallersMistake(t *testing.T) {
	s := newSite(t)
	s.err = fmt.Errorf("%w: the target must be one host", report.ErrBadDeployment)
	s.wantRefusal(s.post(deployer, goodBody), 400, "must be one host")
}
