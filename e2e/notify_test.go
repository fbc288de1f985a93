package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// listener is the far end of a channel.
type listener struct {
	gate *sandbox.Gate
	url  string
	mu   sync.Mutex
	got  []posted
}

type posted struct {
	header http.Header
	body   string
}

func newListener(t *testing.T) *listener {
	l := &listener{}
	l.gate, l.url = serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.got = append(l.got, posted{r.Header, string(body)})
	}))
	return l
}

// want checks how many messages have come since the last call, and returns them.
func (l *listener) want(t *testing.T, n int) (got []posted) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if got, l.got = l.got, nil; len(got) != n {
		t.Fatalf("%d messages, want %d: %v", len(got), n, got)
	}
	return got
}

// addChannels gives the world a chat and a webhook, and makes the first cycle with them.
func (w *world) addChannels() (chat, siem *listener) {
	chat, siem = newListener(w.t), newListener(w.t)
	writeFile(w.t, filepath.Join(w.dir, "hook"), []byte("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw\n"))
	w.env = append(w.env, "SLACK_URL="+chat.url+"/addresscanary")
	w.extra += fmt.Sprintf("notify:\n  - name: chat\n    type: slack\n    url: ${SLACK_URL}\n  - {name: siem, type: webhook, url: %q, secret_file: ./hook}\n", siem.url+"/addresscanary")
	w.once()
	return chat, siem
}

func TestANewCriticalBugIsToldOnce(t *testing.T) {
	w := gitHubWorld(t)
	chat, siem := w.addChannels()
	finding := platformsim.Finding{Title: "Injection in search", Severity: "critical", PoC: "exploitcanary"}
	id := w.platform.AddFinding(w.session, finding)
	if planned := decode[report.Plan](w, 0, "plan").Messages; len(planned) != 2 || planned[0].Type != "new_bug" || planned[1].Channel != "siem" || planned[1].Bug != id {
		t.Errorf("the plan has %+v", planned)
	}
	wantContains(t, w.run(0, "plan")+w.run(0, "check"), "MESSAGE", "channel chat: its server accepts")
	chat.want(t, 0)
	siem.want(t, 0)

	wantContains(t, w.run(0, "once"), "Messages sent: 1 to chat, 1 to siem.")
	message, event := chat.want(t, 1)[0], siem.want(t, 1)[0]
	wantContains(t, message.body, "critical", "Storefront", decode[[]report.Bug](w, 0, "list")[0].Tickets[0].URL)
	wantAbsent(t, "a message", message.body+event.body, "Injection", "exploitcanary")
	wantContains(t, event.header.Get("Webhook-Signature"), "v1,")
	var sent struct {
		Type string
		Data map[string]any
	}
	row := decode[[]map[string]any](w, 0, "list")[0]
	delete(row, "title")
	if err := json.Unmarshal([]byte(event.body), &sent); err != nil || sent.Type != "new_bug" || fmt.Sprint(sent.Data) != fmt.Sprint(row) {
		t.Errorf("the event is %s, and the row %v: %v", event.body, row, err)
	}
	wantContains(t, w.run(0, "explain", id), "new_bug to siem as "+event.header.Get("Webhook-Id"))

	w.platform.AddFinding(w.addSession(), finding)
	w.once()
	w.wantNoMoreWrites()
	w.once()
	chat.want(t, 0)
	siem.want(t, 0)
}

func TestCheckWarnsOfAChannelThatMatchesNothing(t *testing.T) {
	w := gitHubWorld(t)
	chat, _ := w.addChannels()
	for name, match := range map[string]string{"right": "project: Storefront, title: injection*, min_severity: high", "typo": "project: Storefrnt"} {
		w.extra += fmt.Sprintf("  - {name: %s, type: slack, url: %q, match: {%s}}\n", name, chat.url, match)
	}
	shown := w.run(0, "check")
	wantContains(t, shown, "channel typo: it matches no session")
	wantAbsent(t, "the check", shown, "channel right: it matches no", "channel chat: it matches no")
}

func TestFortyBugsAreOneMessageAtAnImportAndThenFortyEvents(t *testing.T) {
	w := gitHubWorld(t)
	add := func(from int) {
		for i := range 40 {
			w.add(fmt.Sprint("Issue ", from+i))
		}
	}
	w.routeKeys = ", dedupe: exact"
	add(0)
	chat, siem := w.addChannels()
	wantContains(t, chat.want(t, 1)[0].body+siem.want(t, 1)[0].body, "Bugs filed: 40", `"type":"import"`, `"new_bug":40`)
	add(40)
	w.once()
	wantContains(t, chat.want(t, 1)[0].body, "New bugs: 40")
	ids := map[string]bool{}
	for _, event := range siem.want(t, 40) {
		ids[event.header.Get("Webhook-Id")] = true
	}
	if len(ids) != 40 {
		t.Errorf("the events have %d ids", len(ids))
	}
}

func TestADeadChannelShowsWithoutItsAddressAndCatchesUp(t *testing.T) {
	w := gitHubWorld(t)
	chat, siem := w.addChannels()
	tried := make(chan string, 10)
	siem.gate.Inject(func(r *http.Request) sandbox.Fault {
		tried <- r.Header.Get("Webhook-Id")
		return sandbox.Drop
	})
	id, shown := w.add("Injection"), ""
	for _, args := range [][]string{{"once"}, {"once"}, {"notify", "test", "siem"}} {
		r := w.try(append(args, "--log-level", "debug")...)
		if shown += r.stdout + r.stderr; r.code != 1 || !strings.Contains(r.stdout, "channel siem") || strings.Contains(r.stdout, "tried again by itself") != (args[0] == "once") {
			t.Errorf("%v: %+v", args, r)
		}
	}
	w.ticketOf(t, id)
	chat.want(t, 1)
	w.wantAttention("channel_failing")
	shown += w.run(0, "status") + w.run(0, "status", "--json") + string(readFile(t, w.statePath()))
	wantAbsent(t, "the output or the state", shown, "addresscanary", strings.TrimPrefix(siem.url, "http://"), "MfKQ9r8")

	siem.gate.Inject(nil)
	if s := decode[report.Summary](w, 0, "once"); s.Pending["siem"] != 1 || len(s.Sent) > 0 || s.Attention != 1 {
		t.Errorf("while it backs off, the summary is %+v", s)
	}
	siem.want(t, 0)
	if s := decode[report.Summary](w, 0, "once", "--full"); s.Sent["siem"] != 1 || len(s.Sent) != 1 || len(s.Pending)+s.Attention > 0 {
		t.Errorf("after its recovery, the summary is %+v", s)
	}
	if got, first := siem.want(t, 1)[0].header.Get("Webhook-Id"), <-tried; got != first {
		t.Errorf("the id was %s, and is %s", first, got)
	}
	w.wantAttention()

	if result := decode[report.ChannelTest](w, 0, "notify", "test", "siem"); !result.Sent {
		t.Errorf("the result is %+v", result)
	}
	wantContains(t, siem.want(t, 1)[0].body, `"type":"test"`)
	w.wantRefused(2, "it has chat, siem", "notify", "test", "slack")
}

// playRevokedChannel is the case of the alert for a failing channel.
func playRevokedChannel(w *world, pr *prometheus, fires func(time.Duration)) *process {
	chat, _ := w.addChannels()
	always(chat.gate, sandbox.Answer(http.StatusNotFound, "no_service"))
	w.add("Injection")
	run := w.daemon()
	run.logged("failed", 1)
	pr.watch(run)
	fires(30 * time.Minute)
	wantContains(w.t, run.get("/health"), "Notifications", "may have been revoked", "1 message to send")
	wantAbsent(w.t, "the metrics or the pages", run.get("/metrics")+run.get("/health")+run.get("/"), "addresscanary")
	chat.gate.Inject(nil)
	w.fullCycle()
	chat.want(w.t, 1)
	return run
}
