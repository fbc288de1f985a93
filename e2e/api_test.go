package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
)

func TestAPipelineReportsADeploymentOverHTTPS(t *testing.T) {
	const first, rotated, added = "tokencanary-the-first-one", "tokencanary-after-rotation", "tokencanary-from-a-reload"
	w := gitHubWorld(t)
	certFile, _ := testcert.Write(t, w.dir, time.Now().Add(time.Hour))
	tokenFile := filepath.Join(w.dir, "token")
	writeFile(t, tokenFile, []byte(first+"\n"))
	web := func(more string) string {
		return seldom + listening + "web: {password: page, tls_cert_file: tls.crt, tls_key_file: tls.key, tokens: [{name: shop-ci, token_file: token, can: deploy}" + more + "]}\n"
	}
	w.extra = web("")
	run := w.daemon()

	// call trusts only the certificate that is in the file now.
	call := func(method, path, token string, want int) string {
		t.Helper()
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(readFile(t, certFile))
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		r, err := http.NewRequest(method, "https://"+run.logged("listening", 1)["address"].(string)+path, strings.NewReader(`{"target": "WWW.shop.example", "version": "v7"}`))
		if err != nil {
			t.Fatal(err)
		}
		r.Header.Set("Authorization", "Bearer "+token)
		reply, err := client.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil || reply.StatusCode != want {
			t.Fatalf("%s %s: %s, %v, want %d\n%s", method, path, reply.Status, err, want, body)
		}
		return string(body)
	}
	deploy := func(token string, want int) string {
		t.Helper()
		return call(http.MethodPost, "/api/v1/deployments", token, want)
	}

	call(http.MethodGet, "/healthz", "", 200)
	call(http.MethodGet, "/", first, 401)
	deploy("", 401)
	deploy("page", 401)
	wantContains(t, deploy(first, 200), `"target":"www.shop.example"`)
	run.logged("cycle", 2) // an hour before the schedule's
	wantContains(t, w.run(0, "export", "--events"), "shop-ci", "www.shop.example v7")

	// Files are followed without a signal.
	testcert.Write(t, w.dir, time.Now().Add(2*time.Hour))
	writeFile(t, tokenFile, []byte(rotated))
	deploy(first, 401)
	deploy(rotated, 200)
	writeFile(t, tokenFile, []byte("short"))
	deploy("short", 401)
	deploy(rotated, 401)
	writeFile(t, certFile, []byte("half written"))
	wantContains(t, w.run(0, "status"), "web_file_unusable", "token shop-ci", "under 20 characters", "the last good certificate")
	testcert.Write(t, w.dir, time.Now().Add(-time.Hour))
	wantContains(t, w.run(0, "status"), "the certificate expired")
	testcert.Write(t, w.dir, time.Now().Add(time.Hour))
	writeFile(t, tokenFile, []byte(rotated))
	wantAbsent(t, "status", w.run(0, "status"), "web_file_unusable")

	deploy(added, 401)
	w.extra = web(", {name: idle, token: " + added + ", can: []}")
	w.writeConfig()
	run.signal(syscall.SIGHUP)
	run.logged("config reloaded", 1)
	deploy(added, 403)

	w.extra = seldom + listening
	w.writeConfig()
	run.signal(syscall.SIGHUP)
	wantContains(t, run.logged("the config was not reloaded", 1)["error"].(string), "HTTPS is turned on or off only with a restart")

	shown := call(http.MethodGet, "/metrics", "", 200) + w.run(0, "status")
	run.terminate()
	wantAbsent(t, "the metrics, status, log or state", shown+run.stderr.String()+string(readFile(t, w.statePath())), "tokencanary")
}

func TestCheckWarnsOfTokensInTheClearAndOfAnExpiredCertificate(t *testing.T) {
	w := gitHubWorld(t)
	testcert.Write(t, w.dir, time.Now().Add(-time.Hour))
	for _, c := range []struct{ listen, keys, want string }{
		{"127.0.0.1:9785", "", "0 warning(s)"},
		{":9785", "", "sent over plain HTTP"},
		{"off", "", "listen is off"},
		{":9785", ", tls_cert_file: tls.crt, tls_key_file: tls.key", "the certificate expired"},
	} {
		w.extra = "listen: '" + c.listen + "'\nweb: {tokens: [{name: ci, token: canary-of-the-pipeline, can: deploy}]" + c.keys + "}\n"
		if out := w.run(0, "check", "--offline"); !strings.Contains(out, c.want) || strings.Contains(out, "2 warning(s)") {
			t.Errorf("%+v:\n%s", c, out)
		}
	}
}
