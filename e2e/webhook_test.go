package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/giteaserver"
)

const hookSecret = "the-secret-of-the-webhook"

// hookedDaemon starts a daemon whose next cycle is an hour away, and returns it with the address for deliveries.
func (w *world) hookedDaemon() (p *process, url string) {
	w.t.Helper()
	writeFile(w.t, filepath.Join(w.dir, "hook"), []byte(hookSecret+"\n"))
	w.keys += ", webhook_secret_file: hook"
	w.extra = listening + "schedule: \"@every 1h\"\nweb: {password: not-for-the-tracker}"
	p = w.daemon()
	return p, "http://" + p.logged("listening", 1)["address"].(string) + "/hooks/" + w.name
}

func TestDaemonAnswersAWebhookBetweenCycles(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		finding := w.add("SQL injection in search")
		p, url := w.hookedDaemon()
		key := w.ticketOf(t, finding).Key
		wantContains(t, w.run(0, "status"), "no webhook delivery since the start")
		if server, real := w.Desk.(*giteaserver.Server); real {
			server.AddWebhook(w.place, url, hookSecret, "json")
		} else {
			w.Desk.(sandbox.Webhook).SetWebhook(hookSecret, sandbox.PostTo(url))
		}

		began := time.Now()
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		p.logged("edit", 1)
		t.Log("the close was answered in", time.Since(began))
		p.logged("wake-up", 1)
		w.wantStatus("IN_RETEST", finding)
		w.wantWaiting(key, "awaiting-retest")
		if started := w.retests(1)[0].Starts; started != 1 || len(p.records("cycle")) != 1 {
			t.Errorf("the retest has %d starts, after these cycles: %v", started, p.records("cycle"))
		}
		wantContains(t, w.run(0, "status"), "last webhook delivery")
		wantContains(t, p.get("/metrics"), `result="accepted"}`, "findingsync_webhook_last_delivery_timestamp_seconds{", `cycles_total{result="ok"} 1`)
		p.terminate()
		wantAbsent(t, "the log", p.stderr.String(), hookSecret, "exploitcanary")
		w.wantNoMoreWrites()
	}, gitea, jiraCloud, gitHub)
}

func TestDaemonTakesOnlySignedDeliveriesAndFollowsItsSecret(t *testing.T) {
	w := gitHubWorld(t)
	p, url := w.hookedDaemon()
	wantContains(t, w.run(0, "check", "--offline"), "run takes deliveries at /hooks/github")
	post := func(url, secret string, want int) {
		t.Helper()
		d := sandbox.Delivery{Header: http.Header{}, Body: []byte(`{"zen":"Keep it simple."}`)}
		if secret != "" {
			d.Header.Set("X-Hub-Signature-256", sandbox.HubSignature(secret, d.Body))
		}
		if status, err := d.Post(url); status != want {
			t.Errorf("%s under %q: %d, %v; want %d", url, secret, status, err, want)
		}
	}
	post(url, hookSecret, 202)
	post(url+"x", hookSecret, 404)
	post(url, "", 401)
	writeFile(t, filepath.Join(w.dir, "hook"), []byte("the-next-secret-of-the-webhook"))
	post(url, "the-next-secret-of-the-webhook", 202)
	post(url, hookSecret, 401)
	wantContains(t, w.run(0, "status"), "last wrong signature")
	writeFile(t, filepath.Join(w.dir, "hook"), []byte("short"))
	post(url, "short", 503)
	wantContains(t, w.run(0, "status"), "under 16 characters")
	if err := os.Remove(filepath.Join(w.dir, "hook")); err != nil {
		t.Fatal(err)
	}
	post(url, "short", 503)
	w.wantAttention("web_file_unusable")
	p.terminate()
}
