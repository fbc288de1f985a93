package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestIngressCanExposeHooksAlone(t *testing.T) {
	values := func(text string) []string {
		return slices.Concat(plain, []string{"--values", write(t, t.TempDir(), "values.yaml", text)})
	}
	const ingress = "ingress: {enabled: true, host: sync.example, paths: [/hooks/]}\n"
	var want []any
	decode(t, `[{host: sync.example, http: {paths: [{path: /hooks/, pathType: Prefix, backend: {service: {name: findingsync-main-api, port: {name: api}}}}]}}]`, &want)
	objects := render(t, values(ingress+"config: {trackers: {hub: {type: github, webhook_secret_file: hook}}}"))
	if diff := cmp.Diff(want, objects["Ingress/findingsync"].Spec["rules"]); diff != "" {
		t.Error(diff)
	}
	for text, refusal := range map[string]string{ingress: "has no tracker with a webhook_secret_file", "ingress: {paths: [/]}": "paths"} {
		out, err := helm(t, append([]string{"template", "findingsync", chart}, values(text)...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), refusal) {
			t.Errorf("%s: %v, want %q in:\n%.500s", text, err, refusal, out)
		}
	}
}
