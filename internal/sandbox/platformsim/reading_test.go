package platformsim

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhatMovesASessionsUpdatedAt(t *testing.T) {
	simulate(t, Options{CommitLag: time.Minute}, func(c caller) {
		const since = "/sessions?since=2000-01-01T00:01:00Z"
		c.equal(c.get("/sessions").at("total"), "0")
		c.get("/sessions/{S}")
		time.Sleep(time.Minute)
		c.equal(c.get("/sessions").at("total"), "1")
		c.SetStatus(c.finding, "ACCEPTED_RISK", "ciso", "")
		c.EditFinding(c.finding, func(f *Finding) { f.Title = "Changed" })
		c.equal(c.get(since).at("total"), "0")
		c.AddFinding(c.session, Finding{})
		c.equal(c.get(since).at("total"), "1")
		c.Set(func(o *Options) { o.SinceExclusive = true })
		c.equal(c.get(since).at("total"), "0")
		c.DeleteSession(c.session)
		c.want(404, "GET /findings/{F}", "")
		c.equal(c.get("/projects/{P}").at("session_count"), "0")
	})
}

func TestRowsMoveMakesOffsetPagingSkipASession(t *testing.T) {
	simulate(t, Options{RowsMove: true, MaxLimit: 2, Order: OldestFirst}, func(c caller) {
		for _, scope := range []string{"b", "c", "d", "e"} {
			c.AddSession(Session{Scope: scope})
		}
		r := c.get("/sessions?limit=50")
		c.equal([]any{r.at("items.scope"), r.at("limit")}, "[[ b] 2]")
		c.equal(c.get("/sessions?skip=2").at("items.scope"), "[d e]")
	})
}

func TestListShapes(t *testing.T) {
	for shape, want := range []string{
		BareArray:     "[a b c] [a b c]",
		Envelope:      "{[a b c]} {[c]}",
		PagedEnvelope: "{[a b]} {[c]}",
		PagedArray:    "[a b] [c]",
		SkipIgnored:   "{[a b c]} {[a b c]}",
	} {
		simulate(t, Options{Lists: Shape(shape), PageSize: 2}, func(c caller) {
			for _, task := range []string{"a", "b", "c"} {
				c.AddEvent(c.session, Event{Task: task})
			}
			tasks := func(query string) string {
				r := c.get("/sessions/{S}/events" + query)
				if r.body[0] == '{' {
					return fmt.Sprintf("{%v}", r.at("items.task"))
				}
				return fmt.Sprint(r.at("task"))
			}
			c.equal(tasks("")+" "+tasks("?skip=2"), want)
		})
	}
}

func TestRawFindingsGoOutAsGiven(t *testing.T) {
	simulate(t, Options{}, func(c caller) {
		c.DeleteFinding(c.finding)
		const raw = `{"id":"0f0f0f0f-0000-4000-8000-000000000000", "title":7}`
		c.AddRawFinding(c.session, raw)
		c.AddRawFinding(c.session, `{broken`)
		c.equal(c.get("/sessions/{S}/findings").body, "["+raw+",{broken]")
		c.equal(c.get("/findings/0f0f0f0f-0000-4000-8000-000000000000").body, raw)
		c.equal(c.Findings(), "[]")
	})
}

func TestEachPositionChangesTheRepliesDeterministically(t *testing.T) {
	transcript := func(p Position) string {
		var opts Options
		p.Apply(&opts)
		var all strings.Builder
		simulate(t, opts, func(c caller) {
			note := func(r response) {
				c.equal(json.Valid([]byte(r.body)), "true")
				fmt.Fprintln(&all, r)
			}
			for range 7 {
				time.Sleep(time.Second)
				note(c.send("POST /sessions", `{"address":"https://a.example"}`))
			}
			c.AddFinding(c.Sessions()[2].ID, Finding{})
			note(c.send("POST /findings/{F}/transition", `{"status":"IN_RETEST","reason":"r"}`))
			c.SetStatus(c.finding, "OPEN", "tester", "")
			for _, length := range []int{300, 1001} {
				note(c.send("POST /sessions", fmt.Sprintf(`{"address":"https://a.example","scope":%q}`, strings.Repeat("x", length))))
			}
			retest := c.Sessions()[3].ID
			c.EditFinding(c.finding, func(f *Finding) { f.Impact = "Longer than any row shows" })
			note(c.send("PATCH /sessions/"+retest, fmt.Sprintf(`{"scope":%q}`, c.finding)))
			note(c.send("PATCH /sessions/"+retest+"/status", `{"status":"active"}`))
			c.Conclude(retest, func(string) Outcome { return Silent })
			time.Sleep(time.Minute)
			for _, path := range []string{
				"/sessions/" + retest + "/events", "/sessions/{S}/findings",
				"/sessions?include_total=false&limit=50", "/sessions?since=2000-01-01T00:00:07Z",
				"/sessions/{S}/findings?skip=1&limit=50", "/findings/{F}/history",
			} {
				note(c.send("GET "+path, ""))
			}
		})
		return all.String()
	}
	seen := map[string]string{}
	for _, p := range Positions() {
		text := transcript(p)
		if twin, taken := seen[text]; taken {
			t.Errorf("%q looks the same as %q", p.Name, twin)
		}
		seen[text] = p.Name
		if transcript(p) != text {
			t.Errorf("%q differs between two runs", p.Name)
		}
	}
}

func BenchmarkRead100000(b *testing.B) {
	for b.Loop() {
		c := newCaller(b, Options{})
		finding := Finding{Description: strings.Repeat("x", 4096)}
		for range 5000 {
			id := c.AddSession(Session{})
			for range 20 {
				c.AddFinding(id, finding)
			}
			c.get("/sessions/" + id + "/findings")
		}
		for skip := 0; skip < 5000; skip += 20 {
			c.get(fmt.Sprint("/sessions?skip=", skip))
		}
	}
}
