package notify

// These tests send to a real mailpit and a real ntfy.

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
)

// program returns a command that sees none of this machine's settings. Without the program it skips the test, or fails it when CI=true.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}
	return cmd
}

// start runs a server until the test ends, and waits until it answers at an address.
func start(t *testing.T, cmd *exec.Cmd, ready string) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if resp, err := http.Get(ready); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return
		}
	}
	t.Fatalf("%s has not started", cmd.Path)
}

func call(t *testing.T, method, url, body string) string {
	t.Helper()
	req, _ := http.NewRequest(method, url, strings.NewReader(body))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %s %v", url, resp.Status, text, err)
	}
	return string(text)
}

func mailpit(t *testing.T, scheme string, args ...string) (api string, s Settings) {
	web, smtp := freeAddress(t), freeAddress(t)
	args = append(args, "--listen", web, "--smtp", smtp, "--disable-version-check", "--smtp-disable-rdns", "--enable-chaos", "--smtp-allowed-recipients", "@acme.example$")
	start(t, program(t, "mailpit", args...), "http://"+web+"/readyz")
	return "http://" + web + "/api/v1", Settings{
		Type: "email", URL: value(scheme + "://" + smtp), From: "findingsync <sync@acme.example>", To: []string{"ana@acme.example", "ben@acme.example"},
	}
}

func TestMailArrivesInMailpitOverTLSWithALogin(t *testing.T) {
	folder := t.TempDir()
	cert, key := testcert.Write(t, folder, time.Now().Add(time.Hour))
	pem, _ := os.ReadFile(cert)
	logins := filepath.Join(folder, "logins")
	if err := os.WriteFile(logins, []byte("sync:canary\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for scheme, flag := range map[string]string{"smtp": "--smtp-require-starttls", "smtps": "--smtp-require-tls"} {
		t.Run(scheme, func(t *testing.T) {
			api, s := mailpit(t, scheme, flag, "--smtp-tls-cert", cert, "--smtp-tls-key", key, "--smtp-auth-file", logins)
			s.User, s.Secret = "sync", value("wrong canary")
			_ = wantFailure(t, Open(s).Send(t.Context(), newBug("")), Lasting, "ca_file")
			s.CACerts = string(pem)
			_, err := Open(s).Check(t.Context())
			_ = wantFailure(t, err, Lasting, "code 535")
			s.Secret = value("canary")
			if _, err := Open(s).Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			wantParts(t, call(t, http.MethodGet, api+"/messages", ""), `"total":0`)

			if err := Open(s).Send(t.Context(), newBug(hostile)); err != nil {
				t.Fatal(err)
			}
			var got struct {
				Subject, Text, HTML, MessageID string
				To, Bcc                        []struct{ Address string }
			}
			if err := json.Unmarshal([]byte(call(t, http.MethodGet, api+"/message/latest", "")), &got); err != nil {
				t.Fatal(err)
			}
			if got.Subject != "[findingsync] New bug (critical): SEC-1 in Storefront" || len(got.To) != 2 || len(got.Bcc) > 0 || got.HTML != "" || !strings.HasPrefix(got.MessageID, "msg_1.") {
				t.Errorf("the mail is %+v", got)
			}
			wantParts(t, got.Text, "Project: Storefront", ticketURL, "close its ticket", "<!channel>")
			wantNone(t, got.Text, "https://evil.example")
			wantParts(t, call(t, http.MethodGet, api+"/message/latest/raw", ""), "Auto-Submitted: auto-generated")
		})
	}
}

// Debian's Postfix is set up like this.
func TestALocalRelayThatOffersSTARTTLSWithAMadeUpCertificateTakesMail(t *testing.T) {
	cert, key := testcert.Write(t, t.TempDir(), time.Now().Add(time.Hour))
	api, s := mailpit(t, "smtp", "--smtp-tls-cert", cert, "--smtp-tls-key", key)
	if err := Open(s).Send(t.Context(), newBug("")); err != nil {
		t.Fatal(err)
	}
	wantParts(t, call(t, http.MethodGet, api+"/messages", ""), `"total":1`)

	address, _ := s.URL()
	s.URL = value(strings.Replace(address, "smtp", "smtps", 1))
	_ = wantFailure(t, Open(s).Send(t.Context(), newBug("")), Lasting, "scheme and port")
}

func TestMailpitsRefusalsAreToldApart(t *testing.T) {
	api, s := mailpit(t, "smtp")
	if err := Open(s).Send(t.Context(), largest()); err != nil {
		t.Fatal(err)
	}
	wantParts(t, call(t, http.MethodGet, api+"/message/latest", ""), "Security bugs: 1000 new", "Overdue: 1000 (10 listed")

	strict, stranger := s, s
	strict.StartTLS, stranger.To = new(true), []string{"canary@elsewhere.example"}
	_ = wantFailure(t, Open(strict).Send(t.Context(), newBug("")), Lasting, "no STARTTLS")
	_ = wantFailure(t, Open(stranger).Send(t.Context(), newBug("")), Lasting, "recipient with code 550")
	call(t, http.MethodPut, api+"/chaos", `{"Recipient": {"ErrorCode": 451, "Probability": 100}}`)
	_ = wantFailure(t, Open(s).Send(t.Context(), newBug("")), Passing, "code 451")
	s.URL = value("smtp://" + freeAddress(t))
	_ = wantFailure(t, Open(s).Send(t.Context(), newBug("")), Passing, "connection refused")
}

func TestMessagesArriveInNtfy(t *testing.T) {
	const token, hashOfCanary = "tk_canarycanarycanarycanarycanar", "$2a$10$0qxOEdierUxKbz/lo29P9.6.aNi2ZN.g1E1kTpj75pICwNbg9Ihpq"
	address := freeAddress(t)
	server := program(t, "ntfy", "serve", "--listen-http", address, "--web-root", "disable", "--auth-file", "users.db", "--auth-default-access", "read-only")
	server.Env = append(server.Env, "NTFY_AUTH_USERS=sync:"+hashOfCanary+":admin", "NTFY_AUTH_TOKENS=sync:"+token)
	start(t, server, "http://"+address+"/v1/health")

	s := Settings{Type: "ntfy", URL: value("http://" + address + "/canary")}
	_ = wantFailure(t, Open(s).Send(t.Context(), newBug("")), Lasting, "403")
	s.Secret = value(token)
	if err := Open(s).Send(t.Context(), newBug("Injection")); err != nil {
		t.Fatal(err)
	}
	s.User, s.Secret = "sync", value("canary")
	if err := Open(s).Send(t.Context(), largest()); err != nil {
		t.Fatal(err)
	}
	single, summary, _ := strings.Cut(call(t, http.MethodGet, "http://"+address+"/canary/json?poll=1", ""), "\n")
	wantParts(t, single, `"title":"New bug (critical): SEC-1 in Storefront"`, `"priority":4`, `"click":"`+ticketURL+`"`, "Storefront · Injection")
	wantParts(t, summary, `"title":"Security bugs: 1000 new, 1000 back after a fix, 1000 still there at the retest, and more"`, "Fixed: 1000")
}
