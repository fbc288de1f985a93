package deploy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// cluster is a real API server and etcd on loopback, with no node.
type cluster struct {
	url, token, kubeconfig string
	client                 *http.Client
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	need(t, "etcd", "kube-apiserver")
	folder, addresses := t.TempDir(), freeAddresses(t, 3)
	etcd, peer := "http://"+addresses[0], "http://"+addresses[1]
	c := &cluster{url: "https://" + addresses[2], token: rand.Text()}
	background(t, exec.Command("etcd", "--data-dir", filepath.Join(folder, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))

	key := write(t, folder, "accounts.key", signingKey(t))
	background(t, exec.Command("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", folder,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", strings.TrimPrefix(addresses[2], "127.0.0.1:"),
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--token-auth-file", write(t, folder, "tokens.csv", c.token+",admin,admin,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", c.url, "--service-account-key-file", key, "--service-account-signing-key-file", key))

	certificate := filepath.Join(folder, "apiserver.crt")
	eventually(t, "the API server", func() bool {
		roots := x509.NewCertPool()
		if text, err := os.ReadFile(certificate); err != nil || !roots.AppendCertsFromPEM(text) {
			return false
		}
		c.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		_, err := c.call(http.MethodGet, "/readyz", "")
		return err == nil
	})
	c.kubeconfig = write(t, folder, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}],
  users: [{name: test, user: {token: %q}}],
  contexts: [{name: test, context: {cluster: test, user: test, namespace: strict}}]}`, c.url, certificate, c.token))
	return c
}

func signingKey(t *testing.T) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

// call sends YAML and returns the reply's JSON. A warning is an error.
func (c *cluster) call(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/yaml")
	resp, err := c.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if warnings := resp.Header.Values("Warning"); resp.StatusCode >= 300 || len(warnings) > 0 {
		return nil, fmt.Errorf("%s %s: %s, warnings %q: %.600s", method, path, resp.Status, warnings, reply)
	}
	return reply, err
}

func (c *cluster) create(t *testing.T, path, body string) {
	t.Helper()
	if _, err := c.call(http.MethodPost, path, body); err != nil {
		t.Fatal(err)
	}
}

// defineMonitoringKind stands in for one of the Prometheus Operator's definitions, without its schema.
func (c *cluster) defineMonitoringKind(t *testing.T, kind string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	c.create(t, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`{metadata: {name: %[1]s.monitoring.coreos.com},
  spec: {group: monitoring.coreos.com, scope: Namespaced, names: {plural: %[1]s, kind: %[2]s}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, plural, kind))
	eventually(t, kind, func() bool {
		_, err := c.call(http.MethodGet, "/apis/monitoring.coreos.com/v1/"+plural, "")
		return err == nil
	})
}

// pods returns what the StatefulSets' controller would create, as JSON.
func (c *cluster) pods(t *testing.T) []string {
	t.Helper()
	reply, err := c.call(http.MethodGet, "/apis/apps/v1/namespaces/strict/statefulsets", "")
	if err != nil {
		t.Fatal(err)
	}
	var sets struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ Template map[string]map[string]any }
		}
	}
	if err := json.Unmarshal(reply, &sets); err != nil {
		t.Fatal(err)
	}
	var pods []string
	for _, set := range sets.Items {
		pod := set.Spec.Template
		pod["metadata"]["name"] = set.Metadata.Name + "-0"
		pod["spec"]["volumes"] = append(pod["spec"]["volumes"].([]any),
			map[string]any{"name": "state", "persistentVolumeClaim": map[string]string{"claimName": "state-" + set.Metadata.Name + "-0"}})
		text, err := json.Marshal(pod)
		if err != nil {
			t.Fatal(err)
		}
		pods = append(pods, string(text))
	}
	return pods
}

func TestRestrictedNamespaceAcceptsTheChart(t *testing.T) {
	need(t, "helm")
	t.Parallel()
	c := startCluster(t)
	c.create(t, "/api/v1/namespaces",
		`metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}`)
	c.create(t, "/api/v1/namespaces/strict/serviceaccounts", `metadata: {name: default}`)
	c.defineMonitoringKind(t, "ServiceMonitor")
	c.defineMonitoringKind(t, "PrometheusRule")
	warns := func(release string, values ...string) (string, bool) {
		out := output(t, helm(t, append([]string{"upgrade", "--install", "--kubeconfig", c.kubeconfig, release, chart}, values...)...))
		return out, strings.Contains(strings.ToLower(out), "warn")
	}

	for _, args := range [][]string{
		append([]string{"plain"}, plain...),
		append([]string{"sharded"}, everything...),
		slices.Concat([]string{"sharded"}, everything, []string{"--set", "image.tag=1.2.4,config.schedule=@hourly"}),
	} {
		if out, warned := warns(args[0], args[1:]...); warned {
			t.Error(out)
		}
	}

	// The profile is enforced on pods only, and no controller runs here to make them.
	const podsPath = "/api/v1/namespaces/strict/pods"
	pods := c.pods(t)
	if len(pods) != 3 {
		t.Fatalf("%d StatefulSets, want 3", len(pods))
	}
	for _, pod := range pods {
		c.create(t, podsPath, pod)
	}

	// Accepting those pods proves something only if a pod that breaks the profile is refused.
	if _, err := c.call(http.MethodPost, podsPath+"?dryRun=All", replace(t, pods[0], `"runAsNonRoot":true`, `"runAsNonRoot":false`)); err == nil || !strings.Contains(err.Error(), "PodSecurity") {
		t.Errorf("a pod that may run as root: %v", err)
	}
	if out, warned := warns("lax", slices.Concat(plain, []string{"--set", "podSecurityContext.runAsNonRoot=false"})...); !warned {
		t.Errorf("no warning of a chart that may run as root:\n%s", out)
	}
}
