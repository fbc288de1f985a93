package platform

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/trackers"
)

const (
	high20   = "AV:N/AC:L/Au:N/C:C/I:C/A:C"
	medium30 = "CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"
	high40   = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:N/VA:N/SC:N/SI:N/SA:N"
	none31   = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N"
	low31    = "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N"
)

func TestContent(t *testing.T) {
	rated := func(severity model.Severity, score float64, vector string) model.Content {
		return model.Content{Severity: severity, Score: score, Vector: vector}
	}
	for _, c := range []struct {
		members string
		fields  map[string]string
		want    model.Content
	}{
		{`"cvss":"(` + strings.ToLower(high20) + `)"`, nil, rated(model.High, 10, high20)},
		{`"CVSS3":["` + medium30 + `"],"cvss2":"` + high20 + `"`, nil, rated(model.Medium, 6.1, medium30)},
		{`"a":{"cvss":{"v":" ` + strings.ToLower(high40) + `/u:red"}},"cvss3":"` + critical31 + `"`, nil, rated(model.High, 8.7, high40+"/U:Red")},
		{`"cvss4":"CVSS:4.0/AV:N","cvss3":"` + low31[len("CVSS:3.1/"):] + `"`, nil, rated(model.Low, 3.7, low31)},
		{`"cvss":"` + none31 + `","severity":"dire"`, nil, rated(model.Info, 0, none31)},
		{`"cvss":"` + critical31 + `","severity":"Moderate"`, nil, rated(model.Medium, 9.8, critical31)},
		{`"cvss":1e999,"severity":[],"note":"` + critical31 + `","created_at":7`, nil, model.Content{}},
		{
			`"title":404,"poc":null,"proof_of_concept":["a","b"],"impact":{"a":"<b>"}`, nil,
			model.Content{Title: "404", PoC: "a\n\nb", Impact: `{"a":"<b>"}`},
		},
		{
			`"poc":"no","x":{"steps":"yes"},"v":"` + low31 + `","cvss":"` + high40 + `","risk":"high"`,
			map[string]string{"poc": "x.steps", "cvss": "v", "severity": "risk"},
			model.Content{PoC: "yes", Severity: model.High, Score: 3.7, Vector: low31},
		},
	} {
		client := connect(always(200, `{"id":"f","status":"in_retest",`+c.members+`}`), c.fields)
		equal(t, must(client.Finding(t.Context(), "f")), model.Finding{ID: "f", Status: model.InRetest, Content: c.want})
	}
}

func TestMalformedFindingsStopNoOther(t *testing.T) {
	sim, _, client := simulate(platformsim.Options{})
	session := sim.AddSession(platformsim.Session{Address: "https://shop.example"})
	for _, raw := range []string{
		`null`,
		`{"id":"canary <b>","status":"OPEN"}`,
		`{"id":"mute","status":"canary!"}`,
		`{"id":"broken","status":"OPEN","score":NaN}`,
		`{"id":"deep","status":"OPEN","x":` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + `}`,
		`{"id":"huge","status":"OPEN","poc":"` + strings.Repeat("x", maxFieldBytes+1) + `"}`,
		`{"id":"large","status":"Triaged","poc":"` + strings.Repeat("x", maxFieldBytes) + `"}`,
	} {
		sim.AddRawFinding(session, raw)
	}
	listing := must(client.Findings(t.Context(), session, "not/a/digest"))
	equal(t, listing.Malformed, []Malformed{
		{"", "it is not a JSON object"},
		{"", "it has no usable id"},
		{"mute", "it has no usable status"},
		{"broken", "it is not valid JSON, or is nested too deeply"},
		{"deep", "it is not valid JSON, or is nested too deeply"},
		{"huge", "its poc is larger than 4 MiB"},
	})
	if len(listing.Findings) != 1 || listing.Findings[0].Status != "TRIAGED" {
		t.Errorf("got %d findings", len(listing.Findings))
	}
	_, err := connect(always(200, `{"id":"mute"}`), nil).Finding(t.Context(), "mute")
	wantError(t, err, trackers.Refused, nil)
}

func TestOtherFieldsGiveAnotherDigest(t *testing.T) {
	server := always(200, `{"limit":5,"items":[{"id":"f","status":"OPEN","steps":"1"}]}`)
	digest := must(connect(server, nil).Findings(t.Context(), "s", "")).Digest
	if must(connect(server, map[string]string{"poc": "steps"}).Findings(t.Context(), "s", digest)).Unchanged {
		t.Error("a change of platform.fields would never reach a ticket")
	}
}

func TestListThatCannotBePagedIsReported(t *testing.T) {
	client := connect(always(200, `{"limit":1,"total":9,"items":[{"id":"f","status":"OPEN"}]}`), nil)
	listing := must(client.Findings(t.Context(), "s", ""))
	if len(listing.Findings) != 1 || len(listing.Malformed) != 1 || !strings.Contains(listing.Malformed[0].Problem, "counts 9") {
		t.Errorf("got %+v", listing)
	}
}

func TestListThatTakesNoParameters(t *testing.T) {
	client := connect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, `[{"id":"f","status":"OPEN"}]`)
	}), nil)
	equal(t, len(must(client.Findings(t.Context(), "s", "")).Findings), 1)
}

func TestRowsPushedAlongAreNotTakenForIgnoredSkip(t *testing.T) {
	ids := []string{"b", "c"}
	client := connect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		skip, _ := strconv.Atoi(r.FormValue("skip"))
		if skip >= len(ids) {
			fmt.Fprint(w, `[]`)
			return
		}
		fmt.Fprintf(w, `[{"id":%q,"status":"OPEN"}]`, ids[skip])
		ids = []string{"a", "b", "c"}
	}), nil)
	equal(t, len(must(client.Findings(t.Context(), "s", "")).Findings), 2)
	equal(t, len(must(client.Findings(t.Context(), "s", "")).Findings), 3)
}

func TestEndlessListIsRefused(t *testing.T) {
	client := connect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `[{"id":"row%s","status":"OPEN"}]`, r.FormValue("skip"))
	}), nil)
	_, err := client.Findings(t.Context(), "s", "")
	wantError(t, err, trackers.Refused, ErrServer)
}

func TestHistoryWithoutIDs(t *testing.T) {
	const (
		early = `{"status":"open","created_at":"2026-01-01 10:00:00"}`
		late  = `{"status":"REMEDIATED","created_at":"2026-01-01T12:00:00.5+0100"}`
	)
	before := must(connect(always(200, `[`+early+`]`), nil).History(t.Context(), "f"))
	after := must(connect(always(200, `{"history":[`+late+`,`+early+`,7,`+early+`]}`), nil).History(t.Context(), "f"))
	if len(after) != 3 || after[0] != before[0] || after[0].ID == after[1].ID || after[2].At.Sub(after[0].At) != time.Hour+time.Second/2 {
		t.Errorf("got %+v, then %+v", before, after)
	}
}

func TestRefusedTransition(t *testing.T) {
	for status, sentinel := range map[int]error{409: ErrConflict, 400: ErrValidation, 422: ErrValidation} {
		sim, _, client := simulate(platformsim.Options{RefusalStatus: status})
		id := sim.AddFinding(sim.AddSession(platformsim.Session{Address: "https://shop.example"}), platformsim.Finding{})
		_, err := client.Transition(t.Context(), id, model.Remediated, "canary")
		wantError(t, err, trackers.Refused, sentinel)
	}
	_, err := connect(always(200, `{"id":"f","status":"OPEN"}`), nil).Transition(t.Context(), "f", model.InRetest, "")
	wantError(t, err, trackers.Refused, ErrConflict)
}

func TestRefusedStart(t *testing.T) {
	sim, gate, client := simulate(platformsim.Options{})
	id := sim.AddSession(platformsim.Session{Address: "https://shop.example", Status: "halted"})
	for _, status := range []int{200, 403, 404, 405, 501} {
		sim.Set(func(o *platformsim.Options) { o.LifecycleOff = status })
		_, err := client.Start(t.Context(), id)
		wantError(t, err, trackers.Refused, ErrNoControl)
	}
	for _, status := range []int{402, 403, 422} {
		sim.Set(func(o *platformsim.Options) {
			*o = platformsim.Options{NoBalanceOnCreate: status, NoBalanceOnStart: status}
		})
		_, err := client.Start(t.Context(), id)
		wantError(t, err, trackers.Refused, ErrNoBalance)
		_, err = client.CreateSession(t.Context(), NewSession{Address: "https://shop.example"})
		wantError(t, err, trackers.Refused, ErrNoBalance)
	}

	sim.Set(func(o *platformsim.Options) { *o = platformsim.Options{} })
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if sandbox.IsWrite(r) {
			return nil
		}
		return sandbox.Answer(429, "")
	})
	_, err := client.Start(t.Context(), id)
	wantError(t, err, trackers.Unknown, nil)

	gate.Inject(nil)
	sim.DeleteSession(id)
	_, err = client.Start(t.Context(), id)
	wantError(t, err, trackers.Refused, ErrNotFound)
}

func TestRetestMakesNoTasksOfItsOwn(t *testing.T) {
	equal(t, NewSession{Address: "a", Type: "retest"}.Members(), map[string]any{"address": "a", "session_type": "retest", "allow_automatic_task_creation": false})
	equal(t, NewSession{Address: "a"}.Members(), map[string]any{"address": "a"})
}

func TestSurvey(t *testing.T) {
	client := connect(always(200, `[
		{"id":"a","status":"OPEN","title":"A","poc":null,"cvss":{"v3":"`+low31+`"},"cwe":79},
		{"id":"b","status":"OPEN","severity":"low","exploit":"x"}]`), nil)
	equal(t, must(client.Survey(t.Context(), "s")), Survey{
		Findings:   2,
		Recognised: map[string]string{"title": "title", "poc": "poc", "cvss": "cvss.v3", "severity": "severity"},
		Unused:     []string{"cwe", "exploit"},
	})
}

// FuzzSplit checks that the page splitter agrees with encoding/json on valid arrays, bare or in an object.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{`[]`, ` [ "a\\", "\"],", {"b":[1,{}]} , null ] `, `[1,]`, `{"items":[{}],"limit":2}`, `{"`, `[{]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, ok := readPage(data)
		var want []json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil {
			return
		}
		if !ok || fmt.Sprintf("%q", got.rows) != fmt.Sprintf("%q", want) {
			t.Errorf("got %q, want %q", got.rows, want)
		}
		got, ok = readPage(fmt.Appendf(nil, `{"before":%s, "items" : %[1]s,"after":{"items":%[1]s},"total":7}`, data))
		if !ok || got.total != 7 || fmt.Sprintf("%q", got.rows) != fmt.Sprintf("%q", want) {
			t.Errorf("in an object: got %q and a total of %d, want %q", got.rows, got.total, want)
		}
	})
}

func FuzzVector(f *testing.F) {
	for _, seed := range []string{high20, medium30, critical31, high40, high20 + "/E:F/RL:OF/RC:C/CDP:H/TD:H/CR:M/IR:M/AR:H/X"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v := parseVector(text); v.score < 0 || v.score > 10 || parseVector(v.text) != v {
			t.Errorf("%q gave %+v, which does not read back", text, v)
		}
	})
}

func BenchmarkFindings(b *testing.B) {
	rows := make([]string, 100)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":"f%d","status":"OPEN","title":"T","cvss":%q,"description":%q}`, i, critical31, strings.Repeat("Forty bytes of a \"description\", or so.\n", 100))
	}
	client := connect(always(200, `{"limit":500,"items":[`+strings.Join(rows, ",")+`]}`), nil)
	for name, known := range map[string]string{"new": "", "unchanged": must(client.Findings(b.Context(), "s", "")).Digest} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(client.Findings(b.Context(), "s", known))
			}
		})
	}
}
