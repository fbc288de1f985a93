package deploy

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
)

const chart = "helm/findingsync"

var (
	plain      = []string{"--values", "testdata/plain.yaml"}
	everything = []string{"--values", "testdata/plain.yaml", "--values", "testdata/everything.yaml"}
)

// object is a rendered Kubernetes object.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     map[string]any
	text     string
}

// helm runs helm without the user's own cluster and settings.
func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	need(t, "helm")
	cmd := exec.Command("helm", args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

// render returns the chart's objects by "kind/name".
func render(t *testing.T, values []string) map[string]object {
	t.Helper()
	objects := map[string]object{}
	for text := range strings.SplitSeq(output(t, helm(t, append([]string{"template", "findingsync", chart}, values...)...)), "\n---\n") {
		o := object{text: text}
		decode(t, text, &o)
		objects[o.Kind+"/"+o.Metadata.Name] = o
	}
	return objects
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
}

func TestChartLints(t *testing.T) {
	for _, values := range [][]string{nil, plain, everything} {
		output(t, helm(t, append([]string{"lint", "--strict", chart}, values...)...))
	}
}

func TestEachShardHasItsOwnProjectsAndSecret(t *testing.T) {
	objects := render(t, everything)
	for name, want := range map[string]struct {
		projects     []string
		secret, into string
		notes        bool
	}{
		"findingsync-bank": {[]string{"Payments"}, "bank-tokens", "acme/bank", false},
		"findingsync-2":    {[]string{"Storefront", "Checkout"}, "tokens", "acme/security", true},
	} {
		var config struct {
			State, Listen string
			Routes        []struct{ Into string }
			Platform      struct {
				Projects []string
				Notes    bool
			}
		}
		decode(t, objects["ConfigMap/"+name].Data["config.yaml"], &config)
		if !slices.Equal(config.Platform.Projects, want.projects) || config.Platform.Notes != want.notes || len(config.Routes) != 1 ||
			config.Routes[0].Into != want.into || config.Listen != "0.0.0.0:9785" || config.State != "/var/lib/findingsync/state.db" {
			t.Errorf("%s has the config %+v", name, config)
		}
		wantAll(t, objects["StatefulSet/"+name].text, "replicas: 1\n", `secretName: "`+want.secret+`"`, "configMap: {name: "+name+"}", "fsGroup: 65532")
	}
}

func TestConfigChangeRestartsOnlyItsShard(t *testing.T) {
	before := render(t, everything)
	after := render(t, slices.Concat(everything, []string{"--set", "config.schedule=@hourly"})) // bank has its own
	for name, want := range map[string]bool{"StatefulSet/findingsync-2": true, "StatefulSet/findingsync-bank": false} {
		if changed := before[name].text != after[name].text; changed != want {
			t.Errorf("%s changed: %v", name, changed)
		}
	}
}

func TestRenderedConfigsPassCheck(t *testing.T) {
	binary, credentials := released(t), t.TempDir()
	for _, name := range []string{"platform", "tracker", "web", "pipeline"} {
		write(t, credentials, name, "a-secret-that-is-long-enough")
	}
	testcert.Write(t, credentials, time.Now().Add(time.Hour))
	checked := 0
	for _, values := range [][]string{plain, everything} {
		for _, o := range render(t, values) {
			if o.Kind == "ConfigMap" {
				text := strings.ReplaceAll(o.Data["config.yaml"], "/run/secrets/findingsync-tls", credentials)
				config := write(t, t.TempDir(), "config.yaml", replace(t, text, "/var/lib/findingsync", t.TempDir()))
				runOutside(t, []string{"CREDENTIALS_DIRECTORY=" + credentials}, binary, "check", "--offline", "-c", config)
				checked++
			}
		}
	}
	if checked != 3 {
		t.Errorf("checked %d configs, want 3", checked)
	}
}

func TestPrometheusRuleIsTheRuleFile(t *testing.T) {
	var rules map[string]any
	decode(t, read(t, alertsFile), &rules)
	if diff := cmp.Diff(rules, render(t, everything)["PrometheusRule/findingsync"].Spec); diff != "" {
		t.Error(diff)
	}
}

func TestNetworkPolicyWithNoPeersAdmitsNobody(t *testing.T) {
	spec := render(t, slices.Concat(plain, []string{"--set", "networkPolicy.enabled=true"}))["NetworkPolicy/findingsync"].Spec
	if spec["ingress"] != nil || spec["egress"] == nil {
		t.Errorf("policy: %v", spec)
	}
}

func TestIngressLeadsToEachShardsAPIAndNothingElse(t *testing.T) {
	if objects := render(t, plain); objects["Ingress/findingsync"].Kind != "" || objects["Service/findingsync-main-api"].Kind == "" {
		t.Error("by default there must be a Service for the API, and no Ingress")
	}
	objects := render(t, slices.Concat(everything, []string{"--values", write(t, t.TempDir(), "values.yaml",
		`shards: [{name: main, projects: [Storefront]}, {name: bank, projects: [Payments]}]`)}))
	var want map[string]any
	decode(t, `
ingressClassName: edge
tls: [{hosts: [bank.sync.example, sync.example], secretName: edge-certificate}]
rules:
  - {host: sync.example, http: {paths: [{path: /api/, pathType: Prefix, backend: {service: {name: findingsync-main-api, port: {name: api}}}}]}}
  - {host: bank.sync.example, http: {paths: [{path: /api/, pathType: Prefix, backend: {service: {name: findingsync-bank-api, port: {name: api}}}}]}}
`, &want)
	if diff := cmp.Diff(want, objects["Ingress/findingsync"].Spec); diff != "" {
		t.Error(diff)
	}
	for _, shard := range []string{"main", "bank"} {
		service := objects["Service/findingsync-"+shard+"-api"]
		if selector, _ := service.Spec["selector"].(map[string]any); selector["shard"] != shard {
			t.Errorf("the Service of %s selects %v", shard, selector)
		}
		wantAll(t, service.text, "name: api,")
	}
}

func TestProbesAndScrapesUseHTTPSWhereThePodsDo(t *testing.T) {
	for _, c := range []struct {
		set    string
		probes int
		has    []string
	}{
		{"tls=null,service=null,ingress=null", 0, nil}, // as after an upgrade with --reuse-values
		{"tls.existingSecret=pair", 3, []string{`secretName: "pair"`, "mountPath: /run/secrets/findingsync-tls,"}},
		{"config.web.tls_cert_file=a,config.web.tls_key_file=b", 3, nil},
	} {
		objects := render(t, slices.Concat(plain, []string{"--set", "serviceMonitor.enabled=true," + c.set}))
		pods := objects["StatefulSet/findingsync-main"].text
		probes, scraped := strings.Count(pods, "scheme: HTTPS"), strings.Contains(objects["ServiceMonitor/findingsync"].text, "scheme: https")
		if probes != c.probes || scraped != (c.probes > 0) {
			t.Errorf("%s: %d probes use HTTPS, and the scrape: %v", c.set, probes, scraped)
		}
		wantAll(t, pods, c.has...)
	}
}

func TestChartRefusesMistakes(t *testing.T) {
	for values, want := range map[string]string{
		`replicas: 2`:                            "replicas",
		`image: {repository: ""}`:                "image.repository is missing",
		`existingSecret: ""`:                     "existingSecret is missing",
		`config: {state: /tmp/state.db}`:         "state",
		`shards: [{name: a, projects: []}]`:      "projects",
		`shards: [{name: Bank, projects: [p1]}]`: "name",

		`ingress: {enabled: true}`:                                                                          "ingress.host is missing",
		`ingress: {enabled: true, host: a.example}`:                                                         "has no config.web.tokens",
		`{ingress: {enabled: true, host: a.example}, networkPolicy: {enabled: true}}`:                       "networkPolicy.from is empty",
		`{tls: {existingSecret: a}, config: {web: {tls_cert_file: b}}}`:                                     "both name a certificate",
		`shards: [{name: a, projects: [p1]}, {name: b, projects: [p2], config: {web: {tls_cert_file: b}}}]`: "only some serve HTTPS",

		`shards: [{name: a, projects: [p1]}, {name: a, projects: [p2]}]`:              `two are named "a"`,
		`shards: [{name: a, projects: [Shop]}, {name: b, projects: [shop]}]`:          "is in both a and b",
		`{config: {platform: {projects: [p1]}}, shards: [{name: a, projects: [p2]}]}`: "cannot be used with shards",
		`shards: [{projects: [p1], name: ` + strings.Repeat("a", 41) + `}]`:           "over 52 characters",
	} {
		out, err := helm(t, "template", "findingsync", chart, plain[0], plain[1], "--values", write(t, t.TempDir(), "values.yaml", values)).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, want %q in:\n%.500s", values, err, want, out)
		}
	}
}
