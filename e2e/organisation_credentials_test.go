package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

var botToken = "token: " + sandbox.Token(sandbox.Bot)

func (tr *tracker) replaceKeys(old, with string) { tr.keys = strings.Replace(tr.keys, old, with, 1) }

func TestGitHubAppFilesAndKnowsItsOwnTickets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		if err != nil {
			t.Fatal(err)
		}
		w.github().RegisterApp(githubsim.App{ID: 7, InstallationID: 8, Slug: "findingsync", Key: &key.PublicKey})
		w.put("app.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
		w.replaceKeys(botToken, "app_id: 7, installation_id: 8, private_key_file: app.pem")
		w.wantChecked(0, "ok", "findingsync[bot]")
		id := w.add("Injection")
		w.once()
		w.loseState()
		w.settle(id, "REMEDIATED")
		w.wantTickets(1)
		if w.Tickets()[0].Author != "findingsync[bot]" || w.Tickets()[0].Closed != sandbox.Fixed {
			t.Errorf("%+v", w.Tickets()[0])
		}
	}, gitHub)
}

func TestScopedTokenGoesThroughTheGatewayAndLinksPointAtTheSite(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.jira().Set(func(o *jirasim.Options) { o.CloudID, o.ScopedTokens = "c10ud", true })
		w.wantChecked(1, "failure", "cloud_id")
		_, gateway := serve(t, w.jira())
		w.keys += ", cloud_id: c10ud, gateway_url: " + gateway
		w.run(0, "check")
		_, key := w.addAndFile("Injection")
		wantContains(t, w.run(0, "export"), w.url+"/browse/"+key)
		w.wantNoMoreWrites()
	}, jiraCloud)
}

func TestCAFileTrustsAPrivateAuthority(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		server := httptest.NewTLSServer(w.gate)
		t.Cleanup(server.Close)
		w.replaceKeys(w.url, server.URL)
		w.wantChecked(1, "failure", "ca_file")
		w.put("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		w.keys += ", ca_file: ca.pem"
		w.addAndFile("Injection")
	}, jiraCloud, gitHub)
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		// Go sends nothing for a loopback host through a proxy, so the remotes get names that only this one knows.
		behind := map[string]string{"platform.test": w.platformURL, "tracker.test": w.url}
		_, proxy := serve(t, http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			target, _ := url.Parse(behind[r.URL.Host])
			if target.Host == "" {
				http.Error(reply, "unknown host", http.StatusBadGateway)
				return
			}
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(reply, r)
		}))
		w.platformURL, w.platformKeys, w.env = "http://platform.test", ", allow_http: true", []string{"HTTP_PROXY=" + proxy}
		w.replaceKeys(w.url+`"`, `http://tracker.test", allow_http: true`)
		w.addAndFile("Injection")
	}, jiraCloud, gitHub)
}

func TestRotatedSecretFileNeedsNoRestart(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.put("token", "expired\n")
		w.replaceKeys(botToken, "token_file: token")
		id := w.add("Injection")
		run := w.command("run")
		if err := run.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = run.Process.Signal(os.Interrupt), run.Wait() }()
		eventuallyHolds(t, "run serves its socket", func() bool {
			sockets, _ := filepath.Glob(filepath.Join(w.dir, "*.sock"))
			return len(sockets) > 0
		})
		eventuallyHolds(t, "the token is rejected", func() bool { return strings.Contains(w.try("status", "--json").stdout, `"credential_rejected": true`) })
		w.put("token", sandbox.Token(sandbox.Bot)+"\n")
		w.fullCycle()
		w.ticketOf(t, id)
		w.wantAttention()
	}, jiraCloud, gitHub)
}

func TestKnownExpiryIsWarnedOf(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		if w.dialect == gitHub {
			w.github().Set(func(o *githubsim.Options) { o.TokenExpiry = daysAgo(-3) })
		} else {
			w.keys += ", token_expires: " + inDays(3)
		}
		w.wantChecked(0, "warning", inDays(3))
		w.addAndFile("Injection")
		wantContains(t, w.run(0, "status"), inDays(3))
	}, jiraCloud, gitHub)
}
