package e2e

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	bolt "go.etcd.io/bbolt"
)

// echo refuses a request and repeats its headers and body in every JSON member that some server uses
// for its error message.
func echo(status int) sandbox.Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		body, _ := io.ReadAll(r.Body)
		head, _ := httputil.DumpRequest(r, false)
		// Credentials come first, so that truncating a long message cannot hide a leak.
		text := fmt.Sprint(r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), " ", string(body), string(head))
		reply := map[string]any{"message": text, "detail": text, "error": text, "errorMessages": []string{text}, "errors": []any{map[string]string{"field": "body", "code": "custom", "message": text}}}
		if strings.Contains(r.URL.Path, "/rest/") {
			reply["errors"] = map[string]string{"description": text, "summary": text}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

// stateText returns all that the state file holds, with deflated values inflated.
func (w *world) stateText() string {
	w.t.Helper()
	text := bytes.NewBuffer(readFile(w.t, w.statePath()))
	db := openBolt(w.t, w.statePath())
	err := db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(_ []byte, table *bolt.Bucket) error {
			return table.ForEach(func(_, value []byte) error {
				for skip := range min(len(value), 9) { // past a header, if there is one
					_, _ = io.Copy(text, flate.NewReader(bytes.NewReader(value[skip:])))
				}
				return nil
			})
		})
	})
	if err != nil || db.Close() != nil {
		w.t.Fatal(err)
	}
	return text.String()
}

func (w *world) addCanaries(title string) string {
	return w.platform.AddFinding(w.session, platformsim.Finding{
		Title: title + " titlecanary", Vector: high, Description: "descriptioncanary", PoC: "poccanary", Impact: "impactcanary", Remediation: "remedycanary",
	})
}

func TestCanariesInCredentialsAndFindingsReachNoLogErrorOrMetric(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes dozens of cycles")
	}
	each(t, func(t *testing.T, w *world) {
		token := sandbox.Token(sandbox.Bot)
		credentials := []string{token, platformsim.Key, "webpassword7", base64.StdEncoding.EncodeToString([]byte(sandbox.Bot + "@sandbox.example:" + token))}
		secret := append([]string{"canary"}, credentials...)
		w.extra = listening + seldom + "web: {password: webpassword7}"
		w.keys += ", index_lag: 1ms"
		run := w.daemon()
		failing := func(where string, command ...string) {
			t.Helper()
			r := w.try(append(command, "--json", "--log-level", "debug")...)
			var result struct {
				Failures []report.Failure
				Results  []report.CheckResult
			}
			if err := json.Unmarshal([]byte(r.stdout), &result); err != nil || r.code != 1 {
				t.Errorf("%s: %v met no fault: %v\n%s%s", where, command, err, r.stdout, r.stderr)
			}
			wantAbsent(t, fmt.Sprint(where, ": ", command), fmt.Sprint(result, r.stderr), secret...)
			status := w.status()
			for i := range status.Attention {
				status.Attention[i].Title = "" // shown on purpose
			}
			wantAbsent(t, where+": status and metrics", fmt.Sprint(status, run.get("/metrics")), secret...)
		}
		for _, status := range []int{400, 401, 422, 500} {
			settled, claimed := w.addCanaries(fmt.Sprint("Settled ", status)), w.addCanaries(fmt.Sprint("Claimed ", status))
			w.fullCycle()
			w.addCanaries(fmt.Sprint("New ", status))
			w.platform.SetStatus(settled, "REMEDIATED", "tester", "reasoncanary")
			w.Comment(sandbox.Approver, w.ticketOf(t, claimed).Key, "/accept-risk commandcanary")
			for _, gate := range []*sandbox.Gate{w.gate, w.platformGate} {
				gate.Inject(func(r *http.Request) sandbox.Fault {
					if sandbox.IsWrite(r) {
						return echo(status)
					}
					return nil
				})
			}
			failing(fmt.Sprint("writes answered ", status), "once", "--full")
			for _, gate := range []*sandbox.Gate{w.gate, w.platformGate} {
				always(gate, echo(status))
			}
			failing(fmt.Sprint("reads answered ", status), "once", "--full")
			failing(fmt.Sprint("reads answered ", status), "check")
			w.gate.Inject(nil)
			w.platformGate.Inject(nil)
		}
		w.platform.AddRawFinding(w.session, `{"title": {"titlecanary": 1}, "status": ["statuscanary"]}`)
		failing("a malformed finding", "once", "--full")
		run.terminate()
		wantAbsent(t, "the log", run.stderr.String(), secret...)
		wantAbsent(t, "the state file", w.stateText(), credentials...)
		wantAbsent(t, "the tickets", fmt.Sprint(w.Tickets()), credentials...)
	})
}

func TestRedactedEvidenceIsInNeitherTheTicketNorTheState(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.extra = `redact: {patterns: ['acme[0-9]{6}']}`
		id := w.platform.AddFinding(w.session, platformsim.Finding{
			Title: "Key acme100001 is exposed", Vector: high,
			Description: "It connects to postgres://shop:plantedPw7xq@db.shop.example/orders",
			PoC:         "GET /orders?id=exploitstays HTTP/1.1\nAuthorization: Bearer plantedBearer8f3k2\nCookie: sid=plantedCookie9d1x7\n",
			Impact:      "Cards such as 4111111111111111 can be read.", Remediation: "Revoke acme100002.",
		})
		w.once()
		key := w.ticketOf(t, id).Key
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		w.platform.AddEvent(w.retests(1)[0].ID, platformsim.Event{
			Task: "Try again", Command: "curl -H 'Authorization: Bearer plantedEvent5t6y7' /retriedstays", Output: "key acme100003", ValidateFindingID: id,
		})
		w.platform.SetStatus(id, "OPEN", "tester", "acme100004 still works")
		w.platform.SetSessionStatus(w.retests(1)[0].ID, "complete")
		w.once()

		tickets, state := unescape(fmt.Sprint(w.Tickets())), w.stateText()
		wantContains(t, tickets, "exploitstays", "retriedstays", "still works", "[REDACTED]")
		if !strings.Contains(state, "exploitstays") {
			t.Error("the finding's text was not found in the state file, so this test cannot see a leak there")
		}
		for where, text := range map[string]string{"the ticket": tickets, "the state": state, "the export": w.run(0, "export") + w.run(0, "export", "--events")} {
			wantAbsent(t, where, text, "planted", "acme1000", "4111111111111111")
		}
	})
}

func TestEvidenceSummaryLeavesProofAndOutputOut(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", evidence: summary"
		id, key := w.fileAndClaim("Injection")
		w.platform.AddEvent(w.retests(1)[0].ID, platformsim.Event{Task: "Try again", Command: "commandcanary", Output: "outputcanary", ValidateFindingID: id})
		w.conclude(platformsim.StillOpen)
		w.once()
		w.SetTitle(sandbox.Engineer, key, "Ours now")
		w.AppendBody(sandbox.Engineer, key, "A note of our own.")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.PoC, f.Impact = "revisedcanary", "Worse than thought." })
		w.fullCycle()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "patched")
		w.fullCycle()
		w.addTo(w.addSession(), "Injection")
		w.loseState()
		w.once()
		w.wantClosed(key, open)
		text := unescape(fmt.Sprint(w.Tickets()))
		wantContains(t, text, "Bind the parameter", "not fixed")
		wantAbsent(t, "the ticket", text, "canary", "curl")
	})
}
