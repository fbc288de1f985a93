package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

const clientSecret = "canary-client-secret"

// serveOAuth gives the bot client credentials, and returns the token endpoint's gate and address, and the gateway's address.
func (w *world) serveOAuth() (tokens *sandbox.Gate, tokenURL, gateway string) {
	w.jira().SetClient(jirasim.Client{ID: "client-1", Secret: clientSecret, Account: sandbox.Bot})
	path := "/oauth/token"
	w.jira().Set(func(o *jirasim.Options) {
		if o.CloudID = "c10ud"; o.DataCenter {
			o.NoPasswords, path = true, o.ContextPath+"/rest/oauth2/latest/token"
		}
	})
	tokens, tokenURL = serve(w.t, w.jira())
	_, gateway = serve(w.t, w.jira())
	return tokens, tokenURL + path, gateway
}

func TestJiraServiceAccountThroughOutageAndRotation(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		tokens, tokenURL, gateway := w.serveOAuth()
		w.keys = `type: jira, url: "` + w.url + `", client_id: client-1, client_secret_file: secret, token_url: ` + tokenURL + ", gateway_url: " + gateway
		w.put("secret", clientSecret+"\n")
		var shown strings.Builder
		run := func(code int, args ...string) string {
			t.Helper()
			r := w.try(append(args, "--log-level", "debug")...)
			if r.code != code {
				t.Fatalf("%q: %+v", args, r)
			}
			shown.WriteString(r.stdout + r.stderr)
			return r.stdout + r.stderr
		}
		run(0, "check")
		id, key := w.addAndFile("Injection")
		wantContains(t, run(0, "export"), w.url+"/browse/"+key)

		tokens.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(503, "canary") })
		wantContains(t, run(1, "once"), "get an access token")
		if status := w.try("status", "--json").stdout; strings.Contains(status, `"credential_rejected": true`) {
			t.Errorf("an outage is blamed on the credential:\n%s", status)
		}
		tokens.Inject(nil)

		w.jira().SetClient(jirasim.Client{ID: "client-1", Secret: "canary-rotated", Account: sandbox.Bot})
		run(1, "once")
		wantContains(t, w.try("status", "--json").stdout, `"credential_rejected": true`, "check client_id and client_secret")
		wantContains(t, run(1, "check"), "check client_id and client_secret")

		w.put("secret", "canary-rotated\n")
		w.loseState()
		run(0, "once")
		w.settle(id, "REMEDIATED")
		w.wantTickets(1)
		w.wantClosed(key, sandbox.Fixed)
		w.wantNoMoreWrites()
		if text := shown.String(); strings.Contains(text, "canary") || strings.Contains(text, "sandbox-access") {
			t.Errorf("a secret, a token or the endpoint's reply is in:\n%s", text)
		}
	}, jiraCloud, jiraDC)
}

func TestInitFindsTheCloudIDOfAServiceAccount(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		tokens, tokenURL, gateway := w.serveOAuth()
		args := w.initArgs("--user=", "--force", "--set", "client_id=client-1", "--set", "token_url="+tokenURL, "--set", "gateway_url="+gateway)
		w.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(503, "") })
		if r := w.try(args...); r.code != 0 || !strings.Contains(r.stderr, "cloud id") {
			t.Errorf("with the site down: %+v", r)
		}
		w.gate.Inject(nil)
		wantContains(t, w.run(0, args...), "export JIRA_CLIENT_SECRET=")
		if text := w.contentOf("etc/new.yaml"); strings.Contains(text, "cloud_id: c10ud") != (w.dialect == jiraCloud) || tokens.Take().Requests > 0 {
			t.Errorf("asked for a token, or wrote:\n%s", text)
		}
		w.env = []string{"PLATFORM_API_KEY=" + platformsim.Key, "JIRA_CLIENT_SECRET=" + clientSecret}
		w.run(0, "check", "-c", "etc/new.yaml")
	}, jiraCloud, jiraDC)
}
